package builtin

import (
	"context"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metatable "k8s.io/apimachinery/pkg/api/meta/table"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

// table gives kubectl get its columns.
type table struct{}

func (table) ConvertToTable(_ context.Context, object, _ runtime.Object) (*metav1.Table, error) {
	var t metav1.Table
	if list, err := meta.ListAccessor(object); err == nil {
		t.ResourceVersion = list.GetResourceVersion()
		t.Continue = list.GetContinue()
		t.RemainingItemCount = list.GetRemainingItemCount()
	} else if common, err := meta.CommonAccessor(object); err == nil {
		t.ResourceVersion = common.GetResourceVersion()
	}
	var headings string
	var err error
	t.Rows, err = metatable.MetaToTableRow(object, func(item runtime.Object, _ metav1.Object, name, age string) ([]any, error) {
		var cells []any
		headings, cells = columns(item)
		return append(append([]any{name}, cells...), age), nil
	})
	for heading := range strings.FieldsSeq("Name " + headings + " Age") {
		t.ColumnDefinitions = append(t.ColumnDefinitions, metav1.TableColumnDefinition{Name: heading, Type: "string"})
	}
	t.ColumnDefinitions[0].Format = "name"
	return &t, err
}

func columns(object runtime.Object) (headings string, cells []any) {
	const event = "Type Reason Object Message"
	named := func(r corev1.ObjectReference) string { return strings.ToLower(r.Kind) + "/" + r.Name }
	switch o := object.(type) {
	case *corev1.Namespace:
		return "Status", []any{string(o.Status.Phase)}
	case *corev1.Secret:
		return "Type Data", []any{string(o.Type), int64(len(o.Data))}
	case *corev1.ConfigMap:
		return "Data", []any{int64(len(o.Data) + len(o.BinaryData))}
	case *corev1.Event:
		return event, []any{o.Type, o.Reason, named(o.InvolvedObject), o.Message}
	case *eventsv1.Event:
		return event, []any{o.Type, o.Reason, named(o.Regarding), o.Note}
	case *coordinationv1.Lease:
		return "Holder", []any{ptr.Deref(o.Spec.HolderIdentity, "")}
	}
	return "", nil
}
