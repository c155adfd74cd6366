// Command crdsmith works with the schemas of Kubernetes CustomResourceDefinitions.
package main

import (
	"os"

	"github.com/crdsmith/crdsmith/internal/cli"
)

func main() { os.Exit(cli.Main()) }
