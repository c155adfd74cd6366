// Package write holds the steps that kubectl and the server apply to any
// object on its way to storage, whatever its kind: first the
// limit on a request's size, then the metadata that a create or an update sets.
package write

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdsmith/crdsmith/internal/diag"
)

// MaxRequestBytes is the API server's limit on a request body.
const MaxRequestBytes = 3 << 20

// Size returns the length of the JSON that kubectl would send.
func Size(object map[string]any) int {
	text, _ := json.Marshal(object) // decoded JSON values always encode
	return len(text) + len("\n")
}

// CheckSize refuses an object that does not fit in a request.
func CheckSize(object map[string]any) []diag.Finding {
	if !MayExceed(object, MaxRequestBytes) {
		return nil
	}
	size := Size(object)
	if size <= MaxRequestBytes {
		return nil
	}
	return []diag.Finding{diag.Errorf(diag.Limit, nil, "the object is %.1f MiB as JSON, and the server takes at most 3 MiB", float64(size)/(1<<20)).At(diag.AtDocument)}
}

// MayExceed is true whenever Size is over the limit, and is much cheaper.
func MayExceed(object map[string]any, limit int) bool { return sizeBound(object) > limit }

func sizeBound(value any) int {
	const longestEscape, longestNumber = len(`\u003c`), 32
	size := longestNumber
	switch value := value.(type) {
	case string:
		size += longestEscape * len(value)
	case []any:
		for _, item := range value {
			size += sizeBound(item)
		}
	case map[string]any:
		for key, child := range value {
			size += longestEscape*len(key) + sizeBound(child)
		}
	}
	return size
}

const (
	// The server appends five random characters to at most 58 of generateName.
	// These stand in for them, so that results repeat.
	generatedSuffix  = "x7k2p"
	longestGenerated = 58
)

// UID stands in for the one that the server makes up.
const UID = "00000000-0000-4000-8000-000000000000"

// PrepareCreate fills and wipes metadata as a create does before validation.
func PrepareCreate(meta *metav1.ObjectMeta, namespaced bool) {
	setNamespace(meta, namespaced)
	ClearGenerated(meta)
	meta.Generation = 1
	meta.UID = UID
	meta.CreationTimestamp = metav1.Unix(1, 0)
	if meta.Name == "" && meta.GenerateName != "" {
		meta.Name = GeneratedName(meta.GenerateName)
	}
}

// GeneratedName returns the name that crdsmith makes of a generateName.
func GeneratedName(prefix string) string {
	return prefix[:min(len(prefix), longestGenerated)] + generatedSuffix
}

// PrepareStored completes the metadata of an object that stands for a stored one.
func PrepareStored(meta *metav1.ObjectMeta, namespaced bool) {
	setNamespace(meta, namespaced)
	meta.ResourceVersion = "1"
	meta.Generation = max(meta.Generation, 1)
	meta.ManagedFields = nil
}

// PrepareUpdate carries over from the stored object what an update cannot set.
func PrepareUpdate(meta, old *metav1.ObjectMeta, namespaced bool) {
	setNamespace(meta, namespaced)
	meta.ResourceVersion = old.ResourceVersion
	meta.Generation = old.Generation
	meta.ManagedFields = nil
	meta.CreationTimestamp = old.CreationTimestamp
	if meta.UID == "" || old.UID == "" {
		meta.UID = old.UID
	}
	if old.DeletionTimestamp != nil {
		meta.DeletionTimestamp = old.DeletionTimestamp
	}
	if meta.DeletionGracePeriodSeconds == nil {
		meta.DeletionGracePeriodSeconds = old.DeletionGracePeriodSeconds
	}
}

// ClearGenerated removes the metadata that the server makes up.
func ClearGenerated(meta *metav1.ObjectMeta) {
	*meta = metav1.ObjectMeta{
		Name: meta.Name, GenerateName: meta.GenerateName, Namespace: meta.Namespace,
		Labels: meta.Labels, Annotations: meta.Annotations,
		OwnerReferences: meta.OwnerReferences, Finalizers: meta.Finalizers,
	}
}

func setNamespace(meta *metav1.ObjectMeta, namespaced bool) {
	meta.Namespace = Namespace(meta.Namespace, namespaced)
}

// Namespace returns where an object that names this namespace is stored.
func Namespace(written string, namespaced bool) string {
	switch {
	case !namespaced:
		return ""
	case written == "":
		return metav1.NamespaceDefault
	}
	return written
}
