package server_test

import (
	"context"
	"fmt"
	"log"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/crdsmith/crdsmith/server"
)

func Example() {
	ctx := context.Background()
	s, err := server.Start(ctx, server.Options{CRDs: []string{"../examples/backup/crd.yaml"}})
	if err != nil {
		log.Fatal(err)
	}

	backups := dynamic.NewForConfigOrDie(s.Config()).
		Resource(schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "backups"}).
		Namespace("shop")
	stored, err := backups.Create(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": "Backup",
		"metadata": map[string]any{"name": "nightly"},
		"spec":     map[string]any{"volume": "orders-db", "target": map[string]any{"bucket": "shop-backups"}},
	}}, metav1.CreateOptions{})
	if err != nil {
		log.Fatal(err)
	}
	schedule, _, _ := unstructured.NestedString(stored.Object, "spec", "schedule")
	fmt.Println("the default schedule is", schedule)

	if err := s.Stop(); err != nil {
		log.Fatal(err)
	}
	// Output: the default schedule is Daily
}
