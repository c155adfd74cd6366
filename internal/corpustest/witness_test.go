package corpustest

import (
	"crypto/tls"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// A pair is an entry of diff's test pairs: the schema of spec.x before and after.
type pair struct {
	Old, New object
	Want     string
	Since    any // set if the pair needs a newer release than the server's
}

// TestServerConfirmsWitnesses checks that a real server accepts each witness of
// diff's test pairs under the old CRD, and rejects it or stores it differently
// under the new one.
func TestServerConfirmsWitnesses(t *testing.T) {
	server := realServer(t)
	var pairs, breaking []pair
	must(t, yaml.Unmarshal(readFile(t, "../diff/testdata/pairs.yaml"), &pairs))
	for _, p := range pairs {
		if strings.Contains(p.Want, "!") && p.Since == nil {
			breaking = append(breaking, p)
		}
	}
	oldGroup := func(i int) string { return fmt.Sprintf("old%d.example.com", i) }
	newGroup := func(i int) string { return fmt.Sprintf("new%d.example.com", i) }

	// The server delays creates for a new CRD, so all are installed before any is used.
	for i, p := range breaking {
		server.expect(t, http.MethodPost, crdCollection, widgetCRD(t, oldGroup(i), p.Old), http.StatusCreated)
		server.expect(t, http.MethodPost, crdCollection, widgetCRD(t, newGroup(i), p.New), http.StatusCreated)
	}
	witnesses := 0
	for i, p := range breaking {
		oldFile := writeTemp(t, "old.json", widgetCRD(t, "example.com", p.Old))
		newFile := writeTemp(t, "new.json", widgetCRD(t, "example.com", p.New))
		for _, c := range diff(t, oldFile, newFile) {
			if c.Verdict != "breaking" {
				continue
			}
			witnesses++
			before := submitWitness(t, server, oldGroup(i), c)
			after := submitWitness(t, server, newGroup(i), c)
			if !before.accepted || reflect.DeepEqual(before, after) {
				t.Errorf("the server does not confirm %s: before %+v, after %+v", encode(t, c), before, after)
			}
		}
	}
	t.Logf("asked the server about %d witnesses", witnesses)
	if witnesses == 0 {
		t.Error("diff gave no witness")
	}
}

func realServer(t *testing.T) client {
	t.Helper()
	address := os.Getenv("APISERVER_URL")
	if address == "" || os.Getenv("CRDSMITH_SHARED") == "" {
		t.Skip("APISERVER_URL or CRDSMITH_SHARED is not set")
	}
	parsed, err := url.Parse(address)
	must(t, err)
	if !net.ParseIP(parsed.Hostname()).IsLoopback() {
		t.Fatalf("APISERVER_URL is %s, but must be a loopback address", address)
	}
	// A throwaway server signs its own certificate.
	return newClient(address, os.Getenv("APISERVER_TOKEN"), &tls.Config{InsecureSkipVerify: true})
}

func widgetCRD(t *testing.T, group string, schema object) []byte {
	t.Helper()
	spec := object{"type": "object", "properties": object{"x": expandRules(schema)}}
	root := object{"type": "object", "properties": object{"spec": spec}}
	return encode(t, object{
		"apiVersion": "apiextensions.k8s.io/v1",
		"kind":       crdKind,
		"metadata":   object{"name": "widgets." + group},
		"spec": object{
			"group":    group,
			"scope":    "Cluster",
			"names":    object{"plural": "widgets", "kind": "Widget"},
			"versions": []object{{"name": "v1", "served": true, "storage": true, "schema": object{"openAPIV3Schema": root}}},
		},
	})
}

// expandRules spells out "rules", the pairs' shorthand for x-kubernetes-validations.
func expandRules(value any) any {
	schema, isObject := value.(object)
	if !isObject {
		return value
	}
	expanded := object{}
	for key, child := range schema {
		if key != "rules" {
			expanded[key] = expandRules(child)
			continue
		}
		var validations []object
		for _, rule := range child.([]any) {
			validations = append(validations, object{"rule": rule})
		}
		expanded["x-kubernetes-validations"] = validations
	}
	return expanded
}

type outcome struct {
	accepted bool
	spec     any
}

// submitWitness creates the witness, or updates the old witness to it.
func submitWitness(t *testing.T, server client, group string, c change) outcome {
	t.Helper()
	widgets := "/apis/" + group + "/v1/widgets"
	eventually(t, widgets+" is served", func() bool { return server.serves(t, widgets) })
	witness := maps.Clone(c.Witness)
	witness["apiVersion"] = group + "/v1"
	method, path := http.MethodPost, widgets+"?dryRun=All&fieldValidation=Ignore"
	if c.OldWitness != nil {
		old := maps.Clone(c.OldWitness)
		old["apiVersion"] = group + "/v1"
		_, created := server.expect(t, http.MethodPost, widgets, encode(t, old), http.StatusCreated)
		metadata := decode[struct{ Metadata object }](t, created).Metadata
		witness["metadata"] = metadata
		method, path = http.MethodPut, fmt.Sprintf("%s/%s", widgets, metadata["name"])
		defer server.expect(t, http.MethodDelete, path, nil, http.StatusOK)
	}
	status, answer := server.call(t, method, path, encode(t, witness))
	if status != http.StatusOK && status != http.StatusCreated {
		return outcome{}
	}
	return outcome{accepted: true, spec: decode[object](t, answer)["spec"]}
}
