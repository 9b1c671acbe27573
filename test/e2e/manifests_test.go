//go:build e2e

package e2e

import (
	"embed"
	"os"
	"strconv"
	"strings"

	"example.com/handover/test/internal/podnet"
	"example.com/handover/test/internal/traffic"
)

//go:embed testdata/*.yaml
var templates embed.FS

func render(file string, values map[string]string) string {
	text, err := templates.ReadFile("testdata/" + file)
	if err != nil {
		panic(err)
	}
	values["IMAGE"], values["PORT"], values["POD_PORT"] = *image, strconv.Itoa(podnet.ServicePort), strconv.Itoa(podnet.PodPort)
	values["$"] = "$"
	return os.Expand(string(text), func(key string) string { return values[key] })
}

func renderPods(file, name string, args []string) string {
	return render(file, map[string]string{"NAME": name, "ARGS": `"` + strings.Join(args, `", "`) + `"`})
}

// workload is a Service and a Deployment of two pods. It takes the flags of testpod serve.
func workload(name string, flags ...string) string {
	return renderPods("workload.yaml", name, append([]string{"serve"}, flags...))
}

func ingress(service, host, class string) string {
	return render("ingress.yaml", map[string]string{"NAME": service, "HOST": host, "CLASS": class})
}

func httpRoute(service, host string) string {
	return render("httproute.yaml", map[string]string{
		"NAME": service, "HOST": host, "GATEWAY": traffic.GatewayName, "GATEWAY_NAMESPACE": traffic.GatewayNamespace,
	})
}

func join(manifests ...string) string { return strings.Join(manifests, "---\n") }
