package lint

import (
	"encoding/json"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/crdsmith/crdsmith/internal/diag"
	"github.com/crdsmith/crdsmith/internal/kube/crd"
	"github.com/crdsmith/crdsmith/internal/kube/write"
)

const (
	etcdLimit = 3 << 19 // etcd's default of 1.5 MiB
	nearEtcd  = etcdLimit * 9 / 10
)

// SizeOfResource warns of a custom resource that is too large to apply or to store.
func SizeOfResource(object map[string]any) []diag.Finding {
	if !write.MayExceed(object, apivalidation.TotalAnnotationSizeLimitB) {
		return nil
	}
	size := write.Size(object)
	return sizeFindings(size, size, "move large data out of it")
}

func sizeOfDefinition(d *crd.Definition, stored *apiextensions.CustomResourceDefinition) []diag.Finding {
	if !write.MayExceed(d.Doc.Object, apivalidation.TotalAnnotationSizeLimitB) {
		return nil
	}
	sent := write.Size(d.Doc.Object)
	kept := sent
	// etcd holds the v1beta1 form, in which versions share an equal schema.
	if shared := len(stored.Spec.Versions) - 1; stored.Spec.Validation != nil && !d.IsV1beta1() && shared > 0 {
		one, _ := d.Schemas(stored)[0].Path.In(d.Doc.Object)
		text, _ := json.Marshal(one) // decoded JSON values always encode
		kept -= shared * len(text)
	}
	return sizeFindings(sent, kept, "shorten the descriptions, or drop old versions")
}

func sizeFindings(sent, kept int, shrink string) (findings []diag.Finding) {
	if sent > apivalidation.TotalAnnotationSizeLimitB {
		findings = append(findings, diag.Warningf(diag.SizeClientApply, nil,
			"the object is %d KiB as JSON, so a plain kubectl apply fails: it keeps a copy in an annotation, and those hold 256 KiB", sent>>10).
			At(diag.AtDocument).WithRepair("use kubectl apply --server-side or kubectl create, or %s", shrink))
	}
	if kept > nearEtcd {
		outcome := "close to"
		if kept > etcdLimit {
			outcome = "so a dry run passes and the real write fails on"
		}
		findings = append(findings, diag.Warningf(diag.SizeEtcd, nil,
			"the object is stored as about %.2f MiB, %s etcd's default limit of 1.5 MiB", float64(kept)/(1<<20), outcome).At(diag.AtDocument).WithRepair("%s", shrink))
	}
	return findings
}
