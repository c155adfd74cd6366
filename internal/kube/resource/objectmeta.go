package resource

import (
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Upstream converts metadata through JSON text and reflection. The few fields
// that most manifests have are converted directly.

// readMetadata also returns the server's spelling of each unknown field.
func readMetadata(object map[string]any, malformed malformedPolicy) (*metav1.ObjectMeta, []string, error) {
	if meta := readPlainMetadata(object["metadata"]); meta != nil {
		return meta, nil, nil
	}
	meta, _, unknown, err := objectmeta.GetObjectMetaWithOptions(object, objectmeta.ObjectMetaOptions{
		DropMalformedFields: bool(malformed), ReturnUnknownFieldPaths: true,
	})
	if err != nil {
		return nil, nil, field.Invalid(field.NewPath("metadata"), nil, err.Error())
	}
	if meta == nil {
		meta = &metav1.ObjectMeta{}
	}
	return meta, unknown, nil
}

func readPlainMetadata(value any) *metav1.ObjectMeta {
	fields, plain := value.(map[string]any)
	var meta metav1.ObjectMeta
	for key, value := range fields {
		switch plain = false; key {
		case "name":
			meta.Name, plain = value.(string)
		case "namespace":
			meta.Namespace, plain = value.(string)
		case "labels":
			meta.Labels, plain = readTexts(value)
		case "annotations":
			meta.Annotations, plain = readTexts(value)
		}
		if !plain {
			break
		}
	}
	if !plain {
		return nil
	}
	return &meta
}

func readTexts(value any) (map[string]string, bool) {
	entries, plain := value.(map[string]any)
	texts := make(map[string]string, len(entries))
	for key, value := range entries {
		if texts[key], plain = value.(string); !plain {
			break
		}
	}
	return texts, plain
}

func setMetadata(object map[string]any, meta *metav1.ObjectMeta) {
	isPlain := meta.Name != "" && meta.UID != "" && meta.Generation != 0 && !meta.CreationTimestamp.IsZero() &&
		meta.GenerateName+meta.SelfLink+meta.ResourceVersion == "" && meta.DeletionTimestamp == nil && meta.DeletionGracePeriodSeconds == nil && //nolint:staticcheck // a user may still set selfLink
		len(meta.OwnerReferences)+len(meta.Finalizers)+len(meta.ManagedFields) == 0
	if !isPlain {
		_ = objectmeta.SetObjectMeta(object, meta) // metadata that was decoded can be encoded
		return
	}
	fields := map[string]any{
		"name": meta.Name, "uid": string(meta.UID), "generation": meta.Generation,
		"creationTimestamp": meta.CreationTimestamp.UTC().Format(time.RFC3339),
	}
	if meta.Namespace != "" {
		fields["namespace"] = meta.Namespace
	}
	setTexts(fields, "labels", meta.Labels)
	setTexts(fields, "annotations", meta.Annotations)
	object["metadata"] = fields
}

func setTexts(fields map[string]any, name string, texts map[string]string) {
	if len(texts) == 0 {
		return
	}
	entries := make(map[string]any, len(texts))
	for key, text := range texts {
		entries[key] = text
	}
	fields[name] = entries
}
