package pruner

import (
	"reflect"
	"time"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdsmith/crdsmith/internal/kube/fastpath"
)

// Upstream takes metadata through JSON text and reflection. This file does without, for the fields that manifests commonly have.

// ReadMetadata gives upstream's GetObjectMeta, or declines with nil.
func ReadMetadata(object map[string]any) *metav1.ObjectMeta {
	written, isObject := object["metadata"].(map[string]any)
	if !isObject || !fastpath.Pruner.IsOn() {
		return nil
	}
	meta := &metav1.ObjectMeta{}
	for key, value := range written {
		var fits bool
		switch key {
		case "name":
			meta.Name, fits = asText(value)
		case "namespace":
			meta.Namespace, fits = asText(value)
		case "labels":
			meta.Labels, fits = asTexts(value)
		case "annotations":
			meta.Annotations, fits = asTexts(value)
		}
		if !fits {
			return nil
		}
	}
	return meta
}

// asText declines what JSON would change.
func asText(value any) (string, bool) {
	text, isText := value.(string)
	return text, isText && utf8.ValidString(text)
}

func asTexts(value any) (map[string]string, bool) {
	written, fits := value.(map[string]any)
	texts := make(map[string]string, len(written))
	for key, value := range written {
		var isText bool
		texts[key], isText = asText(value)
		fits = fits && isText && utf8.ValidString(key)
	}
	return texts, fits
}

// WriteMetadata gives what upstream's SetObjectMeta sets in a new object, or declines with nil.
func WriteMetadata(meta *metav1.ObjectMeta) map[string]any {
	rest := *meta
	rest.Name, rest.Namespace, rest.UID, rest.Labels, rest.Annotations = "", "", "", nil, nil
	rest.Generation, rest.CreationTimestamp = 0, metav1.Time{}
	if meta.Generation == 0 || meta.CreationTimestamp.IsZero() || !reflect.ValueOf(&rest).Elem().IsZero() || !fastpath.Pruner.IsOn() {
		return nil
	}
	written := map[string]any{"generation": meta.Generation, "creationTimestamp": meta.CreationTimestamp.UTC().Format(time.RFC3339)}
	setText := func(key, text string) {
		if text != "" {
			written[key] = text
		}
	}
	setTexts := func(key string, texts map[string]string) {
		if len(texts) == 0 {
			return
		}
		values := make(map[string]any, len(texts))
		for name, text := range texts {
			values[name] = text
		}
		written[key] = values
	}
	setText("name", meta.Name)
	setText("namespace", meta.Namespace)
	setText("uid", string(meta.UID))
	setTexts("labels", meta.Labels)
	setTexts("annotations", meta.Annotations)
	return written
}
