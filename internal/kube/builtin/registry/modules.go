//go:build modules

// k8s.io/kubernetes requires these modules at v0.0.0, which does not exist, and no package here imports them.
// This file is never built. It keeps go mod tidy from dropping their real versions, which go list -m all needs.

package registry

import (
	_ "k8s.io/cloud-provider/names"
	_ "k8s.io/cluster-bootstrap/token/api"
	_ "k8s.io/code-generator/third_party/forked/golang/reflect"
	_ "k8s.io/cri-api/pkg/apis/runtime/v1"
	_ "k8s.io/cri-streaming/pkg/streaming/portforward"
	_ "k8s.io/csi-translation-lib/plugins"
	_ "k8s.io/externaljwt/apis/v1"
	_ "k8s.io/kms/apis/v2"
	_ "k8s.io/kube-controller-manager/config/v1alpha1"
	_ "k8s.io/kube-proxy/config/v1alpha1"
	_ "k8s.io/kube-scheduler/config/v1"
	_ "k8s.io/metrics/pkg/apis/metrics"
	_ "k8s.io/mount-utils"
	_ "k8s.io/sample-apiserver/pkg/apis/wardle"
)
