package builtin_test

import (
	"context"
	"fmt"
	"log"

	"github.com/crdsmith/crdsmith"
	"github.com/crdsmith/crdsmith/builtin"
)

func Example() {
	ctx := context.Background()
	checker, err := crdsmith.NewChecker(ctx, crdsmith.Options{Kubernetes: "1.34", BuiltIn: builtin.Cluster{}})
	if err != nil {
		log.Fatal(err)
	}
	results, err := checker.Check(ctx, crdsmith.Bytes("port.yaml", []byte(`
apiVersion: v1
kind: Service
metadata: {name: shop}
spec:
  ports: [{port: 80, protocol: tcp}]
`)))
	if err != nil {
		log.Fatal(err)
	}
	for _, finding := range results[0].Findings {
		fmt.Printf("line %d: %s\n", finding.Line, finding.Message)
	}
	// Output:
	// line 6: spec.ports[0].protocol is "tcp", but must be "SCTP", "TCP" or "UDP"; did you mean "TCP"?
}
