package crdsmithtest

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdsmith/crdsmith"
)

type Backup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec struct {
		Volume   string `json:"volume"`
		Schedule string `json:"schedule,omitempty"`
		Target   struct {
			Bucket string `json:"bucket"`
		} `json:"target"`
	} `json:"spec"`
	Status struct {
		LastRun string `json:"lastRun,omitempty"`
	} `json:"status"`
}

func backup(volume, schedule, lastRun string) *Backup {
	b := &Backup{}
	b.Spec.Volume, b.Spec.Schedule, b.Spec.Target.Bucket, b.Status.LastRun = volume, schedule, "archive", lastRun
	return b
}

func backupChecker(t *testing.T) *crdsmith.Checker {
	return NewChecker(t, crdsmith.Options{CRDs: []crdsmith.Input{crdsmith.Path("../examples/backup/crd.yaml")}})
}

func TestTheExampleSuite(t *testing.T) { Suites(t, backupChecker(t), "../examples/tests") }

func TestCasesThatPass(t *testing.T) {
	Cases(t, backupChecker(t), []Case[*Backup]{
		{Name: "a default", Object: backup("a", "", ""), Expected: backup("a", "Daily", "")},
		{Name: "a create", Object: backup("a", "Yearly", ""), Error: `Unsupported value: "Yearly"`},
		{Name: "an update", Old: backup("a", "", ""), Object: backup("b", "", ""), Error: "cannot be changed"},
		{Name: "a status", Object: backup("a", "", "never"), Status: true, Error: "date-time"},
	})
}

func TestCasesThatFailSayWhy(t *testing.T) {
	checker := backupChecker(t)
	for want, c := range map[string]Case[*Backup]{
		"the server accepts the object":  {Object: backup("a", "", ""), Error: "anything"},
		"crd.yaml:37: ":                  {Old: backup("a", "", ""), Object: backup("b", "", "")},
		"in other words":                 {Object: backup("a", "Yearly", ""), Error: "too rare"},
		"expected one at spec.schedule":  {Object: backup("a", "", ""), Expected: backup("a", "Weekly", "")},
		"Backup is no object, or is nil": {},
	} {
		if err := c.run(t.Context(), checker); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
