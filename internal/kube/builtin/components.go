package builtin

import "github.com/crdsmith/crdsmith/internal/input/source"

// readers names the program whose configuration files have each group.
var readers = map[string]string{
	"abac.authorization.kubernetes.io":     "kube-apiserver",
	"apiserver.config.k8s.io":              "kube-apiserver",
	"apiserver.k8s.io":                     "kube-apiserver",
	"audit.k8s.io":                         "kube-apiserver",
	"eventratelimit.admission.k8s.io":      "kube-apiserver",
	"pod-security.admission.config.k8s.io": "kube-apiserver",
	"resourcequota.admission.k8s.io":       "kube-apiserver",
	"cloudcontrollermanager.config.k8s.io": "cloud-controller-manager",
	"controller-runtime.sigs.k8s.io":       "a controller",
	"controllermanager.config.k8s.io":      "kube-controller-manager",
	"kubecontrollermanager.config.k8s.io":  "kube-controller-manager",
	"kind.x-k8s.io":                        "kind",
	"kubeadm.k8s.io":                       "kubeadm",
	"kubectl.config.k8s.io":                "kubectl",
	"kubelet.config.k8s.io":                "the kubelet",
	"kubeproxy.config.k8s.io":              "kube-proxy",
	"kubescheduler.config.k8s.io":          "kube-scheduler",
}

// readersOfV1 does so for the kinds whose apiVersion is v1.
var readersOfV1 = map[string]string{"Config": "kubectl", "EncryptionConfig": "kube-apiserver", "Policy": "kube-scheduler"}

// ReaderOf names the program that reads a document as its configuration, or returns "".
func ReaderOf(doc *source.Document) string {
	if doc.APIVersion() == "v1" {
		return readersOfV1[doc.Kind()]
	}
	group, _ := doc.GroupVersion()
	return readers[group]
}
