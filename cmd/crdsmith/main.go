// Command crdsmith works with the schemas of Kubernetes CustomResourceDefinitions.
package main

import (
	"os"

	"github.com/crdsmith/crdsmith/internal/cli"
	_ "github.com/crdsmith/crdsmith/internal/kube/fastpath/collector/startup"
)

func main() { os.Exit(cli.Main()) }
