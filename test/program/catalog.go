package program

const kubernetesVersion = "1.34.3"

// A source says where a program comes from.
type source struct {
	name string
	// file is the executable's name, if that is not name.
	file string
	// versionArgs make the program print its version, which must be at least minimum if it is on PATH.
	// Without them PATH is not searched, because only the pinned version will do.
	versionArgs []string
	minimum     string
	// conda is a conda-forge package as name=version.
	conda string
	// refusesRoot says that root must run the program as another user.
	refusesRoot bool
	// goPackage is built with the modfile modules/<modfile>.mod, or, if it ends in @version, by go install.
	goPackage string
	modfile   string
}

func catalog() []source {
	kubernetes := func(name, conda string, versionArgs ...string) source {
		return source{
			name: name, versionArgs: versionArgs, minimum: "1.30", conda: conda + "=" + kubernetesVersion,
			goPackage: "k8s.io/kubernetes/cmd/" + name, modfile: "kubernetes",
		}
	}
	return []source{
		kubernetes("kube-apiserver", "kubernetes-server", "--version"),
		kubernetes("kube-controller-manager", "kubernetes-server", "--version"),
		kubernetes("kube-proxy", "kubernetes-server", "--version"),
		kubernetes("kubectl", "kubernetes-client", "version", "--client"),
		{
			name: "etcd", versionArgs: []string{"--version"}, minimum: "3.4.10", conda: "etcd=3.4.16",
			goPackage: "go.etcd.io/etcd/server/v3", modfile: "kubernetes",
		},
		{
			name: "helm", versionArgs: []string{"version", "--short"}, minimum: "3.14", conda: "kubernetes-helm=4.2.0",
			goPackage: "helm.sh/helm/v4/cmd/helm@v4.2.0",
		},
		{name: "helm3", file: "helm", conda: "kubernetes-helm=3.19.0", goPackage: "helm.sh/helm/v3/cmd/helm@v3.19.0"},
		{
			name: "regal", versionArgs: []string{"version"}, minimum: "0.39", conda: "regal=0.39.0",
			goPackage: "github.com/open-policy-agent/regal@v0.39.0",
		},
		{
			name: "golangci-lint", versionArgs: []string{"version"}, minimum: "2.12", conda: "golangci-lint=2.12.2",
			goPackage: "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2",
		},
		{
			name: "prometheus", versionArgs: []string{"--version"}, minimum: "2.34", conda: "prometheus=2.34.0",
			goPackage: "github.com/prometheus/prometheus/cmd/prometheus", modfile: "prometheus",
		},
		{
			name: "coredns", versionArgs: []string{"-version"}, minimum: "1.8", conda: "coredns=1.8.4",
			goPackage: "github.com/coredns/coredns@v1.15.0",
		},
		{name: "traefik", versionArgs: []string{"version"}, minimum: "3.1", conda: "traefik=3.7.1"},
		{name: "postgres", versionArgs: []string{"--version"}, minimum: "15.0", conda: "postgresql=18.6", refusesRoot: true},
		{name: "controller-gen", goPackage: "sigs.k8s.io/controller-tools/cmd/controller-gen", modfile: "controller-gen"},
		{name: "opa", goPackage: "github.com/open-policy-agent/opa", modfile: "opa"},
		{name: "gatekeeper", goPackage: "github.com/open-policy-agent/gatekeeper/v3", modfile: "gatekeeper"},
		{name: "gator", goPackage: "github.com/open-policy-agent/gatekeeper/v3/cmd/gator", modfile: "gatekeeper"},
		{name: "flux", versionArgs: []string{"--version"}, minimum: "2.8", conda: "flux=2.8.8"},
		{name: "source-controller", goPackage: "github.com/fluxcd/source-controller", modfile: "flux"},
		{name: "kustomize-controller", goPackage: "github.com/fluxcd/kustomize-controller", modfile: "flux"},
	}
}
