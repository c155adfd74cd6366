// Package gofiles stands in for the list of files that controller-tools parses of Kubernetes' own packages.
package gofiles

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/kube/fastpath"
)

// Needed leaves out the protobuf and Swagger methods of Kubernetes' API types. They are most
// of those packages' text, and declare no type and no method that a generator asks for.
func Needed(packagePath string, files []string) []string {
	isKubernetes := strings.HasPrefix(packagePath, "k8s.io/api/") || strings.HasPrefix(packagePath, "k8s.io/apimachinery/")
	if !isKubernetes || !fastpath.GoFiles.IsOn() {
		return files
	}
	return slices.DeleteFunc(slices.Clone(files), func(path string) bool {
		name := filepath.Base(path)
		return name == "generated.pb.go" || name == "types_swagger_doc_generated.go"
	})
}
