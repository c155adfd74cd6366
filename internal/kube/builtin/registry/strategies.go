package registry

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/registry/rest"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/kube-aggregator/pkg/registry/apiservice"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingadmissionpolicy"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingadmissionpolicybinding"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingwebhookconfiguration"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/resolver"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicy"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicybinding"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingwebhookconfiguration"
	"k8s.io/kubernetes/pkg/registry/apiserverinternal/storageversion"
	"k8s.io/kubernetes/pkg/registry/apps/controllerrevision"
	"k8s.io/kubernetes/pkg/registry/apps/daemonset"
	"k8s.io/kubernetes/pkg/registry/apps/deployment"
	"k8s.io/kubernetes/pkg/registry/apps/replicaset"
	"k8s.io/kubernetes/pkg/registry/apps/statefulset"
	"k8s.io/kubernetes/pkg/registry/autoscaling/horizontalpodautoscaler"
	"k8s.io/kubernetes/pkg/registry/batch/cronjob"
	"k8s.io/kubernetes/pkg/registry/batch/job"
	"k8s.io/kubernetes/pkg/registry/certificates/certificates"
	"k8s.io/kubernetes/pkg/registry/certificates/clustertrustbundle"
	"k8s.io/kubernetes/pkg/registry/certificates/podcertificaterequest"
	"k8s.io/kubernetes/pkg/registry/coordination/lease"
	"k8s.io/kubernetes/pkg/registry/coordination/leasecandidate"
	"k8s.io/kubernetes/pkg/registry/core/configmap"
	"k8s.io/kubernetes/pkg/registry/core/endpoint"
	"k8s.io/kubernetes/pkg/registry/core/event"
	"k8s.io/kubernetes/pkg/registry/core/limitrange"
	"k8s.io/kubernetes/pkg/registry/core/namespace"
	"k8s.io/kubernetes/pkg/registry/core/node"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolume"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolumeclaim"
	"k8s.io/kubernetes/pkg/registry/core/pod"
	"k8s.io/kubernetes/pkg/registry/core/podtemplate"
	"k8s.io/kubernetes/pkg/registry/core/replicationcontroller"
	"k8s.io/kubernetes/pkg/registry/core/resourcequota"
	"k8s.io/kubernetes/pkg/registry/core/secret"
	"k8s.io/kubernetes/pkg/registry/core/service"
	"k8s.io/kubernetes/pkg/registry/core/serviceaccount"
	"k8s.io/kubernetes/pkg/registry/discovery/endpointslice"
	"k8s.io/kubernetes/pkg/registry/flowcontrol/flowschema"
	"k8s.io/kubernetes/pkg/registry/flowcontrol/prioritylevelconfiguration"
	"k8s.io/kubernetes/pkg/registry/lifecycle/eviction"
	"k8s.io/kubernetes/pkg/registry/lifecycle/evictionrequest"
	"k8s.io/kubernetes/pkg/registry/networking/ingress"
	"k8s.io/kubernetes/pkg/registry/networking/ingressclass"
	"k8s.io/kubernetes/pkg/registry/networking/ipaddress"
	"k8s.io/kubernetes/pkg/registry/networking/networkpolicy"
	"k8s.io/kubernetes/pkg/registry/networking/servicecidr"
	"k8s.io/kubernetes/pkg/registry/node/runtimeclass"
	"k8s.io/kubernetes/pkg/registry/policy/poddisruptionbudget"
	"k8s.io/kubernetes/pkg/registry/rbac/clusterrole"
	"k8s.io/kubernetes/pkg/registry/rbac/clusterrolebinding"
	"k8s.io/kubernetes/pkg/registry/rbac/role"
	"k8s.io/kubernetes/pkg/registry/rbac/rolebinding"
	"k8s.io/kubernetes/pkg/registry/resource/deviceclass"
	"k8s.io/kubernetes/pkg/registry/resource/devicetaintrule"
	"k8s.io/kubernetes/pkg/registry/resource/resourceclaim"
	"k8s.io/kubernetes/pkg/registry/resource/resourceclaimtemplate"
	"k8s.io/kubernetes/pkg/registry/resource/resourcepoolstatusrequest"
	"k8s.io/kubernetes/pkg/registry/resource/resourceslice"
	"k8s.io/kubernetes/pkg/registry/scheduling/compositepodgroup"
	"k8s.io/kubernetes/pkg/registry/scheduling/podgroup"
	"k8s.io/kubernetes/pkg/registry/scheduling/priorityclass"
	"k8s.io/kubernetes/pkg/registry/scheduling/workload"
	"k8s.io/kubernetes/pkg/registry/storage/csidriver"
	"k8s.io/kubernetes/pkg/registry/storage/csinode"
	"k8s.io/kubernetes/pkg/registry/storage/csistoragecapacity"
	"k8s.io/kubernetes/pkg/registry/storage/storageclass"
	"k8s.io/kubernetes/pkg/registry/storage/volumeattachment"
	"k8s.io/kubernetes/pkg/registry/storage/volumeattributesclass"
	"k8s.io/kubernetes/pkg/registry/storagemigration/storagemigration"
	"k8s.io/utils/clock"
)

// strategies holds what the server does with each kind that it stores, by KIND.GROUP.
// The authorizers are nil, so the user may do anything.
var strategies = sync.OnceValue(func() map[string]rest.RESTCreateUpdateStrategy {
	return map[string]rest.RESTCreateUpdateStrategy{
		"APIService.apiregistration.k8s.io":                           apiservice.NewStrategy(aggregatorScheme()),
		"CSIDriver.storage.k8s.io":                                    csidriver.Strategy,
		"CSINode.storage.k8s.io":                                      csinode.Strategy,
		"CSIStorageCapacity.storage.k8s.io":                           csistoragecapacity.Strategy,
		"CertificateSigningRequest.certificates.k8s.io":               certificates.Strategy,
		"ClusterRole.rbac.authorization.k8s.io":                       clusterrole.Strategy,
		"ClusterRoleBinding.rbac.authorization.k8s.io":                clusterrolebinding.Strategy,
		"ClusterTrustBundle.certificates.k8s.io":                      clustertrustbundle.Strategy,
		"CompositePodGroup.scheduling.k8s.io":                         compositepodgroup.NewStrategy(),
		"ConfigMap":                                                   configmap.Strategy,
		"ControllerRevision.apps":                                     controllerrevision.Strategy,
		"CronJob.batch":                                               cronjob.Strategy,
		"DaemonSet.apps":                                              daemonset.Strategy,
		"Deployment.apps":                                             deployment.Strategy,
		"DeviceClass.resource.k8s.io":                                 deviceclass.Strategy,
		"DeviceTaintRule.resource.k8s.io":                             devicetaintrule.Strategy,
		"EndpointSlice.discovery.k8s.io":                              endpointslice.Strategy,
		"Endpoints":                                                   endpoint.Strategy,
		"Event":                                                       event.Strategy,
		"Event.events.k8s.io":                                         event.Strategy,
		"Eviction.lifecycle.k8s.io":                                   eviction.NewStrategy(clock.RealClock{}),
		"EvictionRequest.lifecycle.k8s.io":                            evictionrequest.NewStrategy(),
		"FlowSchema.flowcontrol.apiserver.k8s.io":                     flowschema.Strategy,
		"HorizontalPodAutoscaler.autoscaling":                         horizontalpodautoscaler.Strategy,
		"IPAddress.networking.k8s.io":                                 ipaddress.Strategy,
		"Ingress.networking.k8s.io":                                   ingress.Strategy,
		"IngressClass.networking.k8s.io":                              ingressclass.Strategy,
		"Job.batch":                                                   job.Strategy,
		"Lease.coordination.k8s.io":                                   lease.Strategy,
		"LeaseCandidate.coordination.k8s.io":                          leasecandidate.Strategy,
		"LimitRange":                                                  limitrange.Strategy,
		"MutatingAdmissionPolicy.admissionregistration.k8s.io":        mutatingadmissionpolicy.NewStrategy(nil, anyResource),
		"MutatingAdmissionPolicyBinding.admissionregistration.k8s.io": mutatingadmissionpolicybinding.NewStrategy(nil, nil, anyResource),
		"MutatingWebhookConfiguration.admissionregistration.k8s.io":   mutatingwebhookconfiguration.Strategy,
		"Namespace":                                                   namespace.Strategy,
		"NetworkPolicy.networking.k8s.io":                             networkpolicy.Strategy,
		"Node":                                                        node.Strategy,
		"PersistentVolume":                                            persistentvolume.Strategy,
		"PersistentVolumeClaim":                                       persistentvolumeclaim.Strategy,
		"Pod":                                                         pod.Strategy,
		"PodCertificateRequest.certificates.k8s.io":                   podcertificaterequest.NewStrategy(),
		"PodDisruptionBudget.policy":                                  poddisruptionbudget.Strategy,
		"PodGroup.scheduling.k8s.io":                                  podgroup.NewStrategy(),
		"PodTemplate":                                                 podtemplate.Strategy,
		"PriorityClass.scheduling.k8s.io":                             priorityclass.Strategy,
		"PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io":     prioritylevelconfiguration.Strategy,
		"ReplicaSet.apps":                                             replicaset.Strategy,
		"ReplicationController":                                       replicationcontroller.Strategy,
		"ResourceClaim.resource.k8s.io":                               resourceclaim.NewStrategy(adminNamespaces{}, nil),
		"ResourceClaimTemplate.resource.k8s.io":                       resourceclaimtemplate.NewStrategy(adminNamespaces{}),
		"ResourcePoolStatusRequest.resource.k8s.io":                   resourcepoolstatusrequest.Strategy,
		"ResourceQuota":                                               resourcequota.Strategy,
		"ResourceSlice.resource.k8s.io":                               resourceslice.Strategy,
		"Role.rbac.authorization.k8s.io":                              role.Strategy,
		"RoleBinding.rbac.authorization.k8s.io":                       rolebinding.Strategy,
		"RuntimeClass.node.k8s.io":                                    runtimeclass.Strategy,
		"Secret":                                                      secret.Strategy,
		"Service":                                                     service.Strategy,
		"ServiceAccount":                                              serviceaccount.Strategy,
		"ServiceCIDR.networking.k8s.io":                               servicecidr.Strategy,
		"StatefulSet.apps":                                            statefulset.Strategy,
		"StorageClass.storage.k8s.io":                                 storageclass.Strategy,
		"StorageVersion.internal.apiserver.k8s.io":                    storageversion.Strategy,
		"StorageVersionMigration.storagemigration.k8s.io":             storagemigration.Strategy,
		"ValidatingAdmissionPolicy.admissionregistration.k8s.io":      validatingadmissionpolicy.NewStrategy(nil, anyResource),
		"ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io": validatingadmissionpolicybinding.NewStrategy(nil, nil, anyResource),
		"ValidatingWebhookConfiguration.admissionregistration.k8s.io":   validatingwebhookconfiguration.Strategy,
		"VolumeAttachment.storage.k8s.io":                               volumeattachment.Strategy,
		"VolumeAttributesClass.storage.k8s.io":                          volumeattributesclass.Strategy,
		"Workload.scheduling.k8s.io":                                    workload.Strategy,
	}
})

// anyResource is never called, since only an authorizer needs it.
var anyResource resolver.ResourceResolverFunc

// adminNamespaces lets a claim ask for admin access in any namespace but the default one, since only the cluster knows their labels.
type adminNamespaces struct{ coreclient.NamespaceInterface }

func (adminNamespaces) Get(_ context.Context, name string, _ metav1.GetOptions) (*corev1.Namespace, error) {
	if name == metav1.NamespaceDefault {
		return &corev1.Namespace{}, nil
	}
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{resourcev1.DRAAdminNamespaceLabelKey: "true"}}}, nil
}
