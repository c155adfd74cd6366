// Package corpustest holds tests that run the crdsmith binary on the files of
// real operators. Those files belong to third parties and are not in the
// repository, so the tests skip unless the environment says where they are:
//
//   - CRDSMITH_SHARED is the absolute path of the folder that holds corpus/.
//   - CRDSMITH_BINARY is the absolute path of the binary to test.
//   - CRDSMITH_OPENSHIFT_API names a checkout of openshift/api, for its test suites.
//   - APISERVER_URL and APISERVER_TOKEN name a throwaway kube-apiserver on
//     loopback, for the tests that need one.
//
// The test of kubeconform also needs the build tag external.
package corpustest
