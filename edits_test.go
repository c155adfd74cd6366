package crdsmith_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith"
)

const gadgetCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Gadget, plural: gadgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              note: {type: string}
              country: {type: string}
              replicas: {type: integer}
              mode: {type: string, enum: [Always, Never]}
`

// faultyObject writes an object in a random style, with faults whose repair is certain.
func faultyObject(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	quote := func(word string) string { return fmt.Sprintf(pick("%s", "'%s'", `"%s"`), word) }
	head := "apiVersion: " + quote(pick("example.com/v1", "example.com/v1beta1")) + "\nkind: Gadget\n"
	fields := []string{
		"note: é😀",
		quote(pick("replica", "Replicas", "repilcas")) + ": 1",
		"country: " + pick("no", "1.10", "0644", "true"),
		"mode: " + quote(pick("Always", "always", "Nevr")),
	}
	if random.IntN(3) == 0 {
		head = "apiVersion: " + quote(pick("batch/v1beta1", "batch/v2", "batch/v1")) + "\nkind: CronJob\n"
		fields = []string{"schedule: 5", quote(pick("suspnd", "Suspend")) + ": true"}
		if !strings.Contains(head, "v1") {
			fields = []string{"suspend: true"}
		}
	}
	random.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	spec := pick(" {"+strings.Join(fields, ", ")+"}", "\n  "+strings.Join(fields, " # comment\n  "))
	text := head + "metadata: {name: a}\nspec:" + spec
	text = pick(text, "# first\n---\n"+text, "apiVersion: v1\nkind: List\nitems:\n- "+strings.ReplaceAll(text, "\n", "\n  "))
	return strings.ReplaceAll(text+"\n", "\n", pick("\n", "\r\n"))
}

func apply(text string, edit crdsmith.Edit) string {
	lines := strings.SplitAfter(text, "\n")
	before := strings.Join(lines[:edit.Line-1], "") + string([]rune(lines[edit.Line-1])[:edit.Column-1])
	after := string([]rune(lines[edit.EndLine-1])[edit.EndColumn-1:]) + strings.Join(lines[edit.EndLine:], "")
	return before + edit.Text + after
}

func TestEachEditRemovesItsFinding(t *testing.T) {
	checker, err := crdsmith.NewChecker(t.Context(), crdsmith.Options{CRDs: []crdsmith.Input{crdsmith.Bytes("crd", []byte(gadgetCRD))}})
	if err != nil {
		t.Fatal(err)
	}
	check := func(text string) []crdsmith.Finding {
		results, err := checker.Check(t.Context(), crdsmith.Bytes("a.yaml", []byte(text)))
		if err != nil || len(results) != 1 {
			t.Fatalf("%q: got %v, %v", text, results, err)
		}
		return results[0].Findings
	}
	edited := map[string]bool{}
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		text := faultyObject(random)
		for _, finding := range check(text) {
			for _, edit := range finding.Edits {
				edited[finding.Rule] = true
				for _, left := range check(apply(text, edit)) {
					if left.Rule == "syntax" || left.Rule == finding.Rule && reflect.DeepEqual(left.Path, finding.Path) {
						t.Fatalf("%q with %+v still has: %s", text, edit, left.Message)
					}
				}
			}
		}
	}
	for _, rule := range []string{"unknown-field", "wrong-type", "version-not-served", "enum"} {
		if !edited[rule] {
			t.Errorf("no finding of %s had an edit; those of %v had", rule, edited)
		}
	}
}
