package crdsmith_test

import (
	"context"
	"fmt"
	"log"

	"github.com/crdsmith/crdsmith"
)

func Example() {
	ctx := context.Background()
	checker, err := crdsmith.NewChecker(ctx, crdsmith.Options{
		CRDs: []crdsmith.Input{crdsmith.Path("examples/backup/crd.yaml")},
	})
	if err != nil {
		log.Fatal(err)
	}
	results, err := checker.Check(ctx, crdsmith.Bytes("oslo.yaml", []byte(`apiVersion: example.com/v1
kind: Backup
metadata: {name: oslo}
spec:
  volume: orders-db
  replica: 2
  target: {bucket: shop-backups}
`)))
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range results {
		fmt.Println(result.Kind, result.Name, "is", result.Verdict)
		for _, f := range result.Findings {
			fmt.Printf("%s:%d:%d: %s\n", result.File, f.Line, f.Column, f.Message)
		}
	}
	// Output:
	// Backup oslo is rejected
	// oslo.yaml:6:3: spec.replica is not a known field; did you mean "replicas"?
}
