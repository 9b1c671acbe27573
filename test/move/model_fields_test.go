package move

import (
	"encoding/base64"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// modelKey is the key that edits write in labels, annotations and other maps.
const modelKey = "edited"

// modelFields has every field of each kind's Go type, so a field that Kubernetes adds is edited too.
var modelFields = sync.OnceValue(func() map[string][]modelField {
	fields := map[string][]modelField{}
	for _, object := range []any{
		appsv1.Deployment{}, appsv1.StatefulSet{}, appsv1.DaemonSet{}, batchv1.CronJob{}, autoscalingv2.HorizontalPodAutoscaler{},
		policyv1.PodDisruptionBudget{}, corev1.Service{}, corev1.ConfigMap{}, corev1.Secret{}, corev1.ServiceAccount{},
		networkingv1.NetworkPolicy{}, networkingv1.Ingress{}, gatewayv1.HTTPRoute{},
	} {
		kind := reflect.TypeOf(object)
		fields[kind.Name()] = modelWalk(kind.Name(), nil, kind)
	}
	return fields
})

// modelNotEdited matches the fields whose edit would be another story than a change of content.
var modelNotEdited = regexp.MustCompile(strings.Join([]string{
	// Not a person's to write, or written by other actions.
	`^\w+\.(apiVersion|kind|status|spec\.replicas|spec\.suspend)$|\.ephemeralContainers$`,
	`^Service\..*\.(clusterIPs?|externalIPs|externalName|loadBalancerIP|nodePort|healthCheckNodePort|ipFamilies|ipFamilyPolicy)$`,
	// They name other objects, which would be missing.
	`\.(selector|podSelector|namespaceSelector|scaleTargetRef|parentRefs|backendRefs?|backend|defaultBackend|ingressClassName)$`,
	`\.(serviceAccount(Name)?|secrets|secretName|imagePullSecrets|envFrom|valueFrom|resourceClaims|claims|volumeClaimTemplates|workloadRef|schedulingGroup)$`,
	// No pod would start, or no rollout end.
	`\.(priority(ClassName)?|preemptionPolicy|runtimeClassName|overhead|schedulingGates|nodeName|paused|partition|updateStrategy\.type)$`,
	`^DaemonSet\..*\.(nodeSelector|affinity)$`,
	// They make a singleton, or loosen a guard, for which a move rightly stops.
	`\.(strategy\.type|host(Network|PID|IPC|Port|IP)|capabilities\.add|sysctls|seLinuxOptions|windowsOptions|persistentVolumeClaimRetentionPolicy)$`,
}, "|"))

// modelOnly narrows the fields under these. The rest are the cluster's, name other objects, or repeat a container's.
var modelOnly = map[string][]string{"metadata": {"labels", "annotations"}, "volumes": {"emptyDir"}, "initContainers": {"image"}}

// modelValues has values for the fields and types that take only some. N stands for a number, and HOST for the scene's domain.
var modelValues = map[string][]any{
	"image": {"example.com/app:N"}, "schedule": {"0 0 30 2 *", "5 0 30 2 *", "9 0 30 2 *"}, "timeZone": {"Etc/UTC", "Europe/Paris"},
	"minReadySeconds": {int64(1)}, "minReplicas": {int64(1), int64(2)}, "weight": {int64(10), int64(20)}, "mountPath": {"/tmp/vN"},
	"host": {"vN.HOST"}, "hosts": {"vN.HOST"}, "Hostname": {"vN.HOST"}, "path": {"/vN"}, "path.value": {"/vN"}, "Duration": {"Ns"},
	"cidr": {"192.0.0.0/16", "192.0.2.0/23"}, "except": {"192.0.2.N/32"}, "loadBalancerSourceRanges": {"192.0.2.N/32"},
	"ip": {"192.0.2.N"}, "nameservers": {"192.0.2.N"}, "trafficDistribution": {"PreferClose"}, "managedBy": {"example.com/vN"},

	// These only tighten.
	"privileged": {false}, "allowPrivilegeEscalation": {false}, "automountServiceAccountToken": {false}, "shareProcessNamespace": {false},
	"hostUsers": {false}, "runAsNonRoot": {true}, "readOnlyRootFilesystem": {true}, "drop": {"ALL"},
	"runAsUser": {int64(1000)}, "runAsGroup": {int64(1000)}, "SeccompProfileType": {"RuntimeDefault"}, "AppArmorProfileType": {"RuntimeDefault"},

	"PullPolicy": {"Always", "Never"}, "DNSPolicy": {"Default", "ClusterFirst"}, "Protocol": {"UDP", "TCP"}, "URIScheme": {"HTTPS"},
	"TerminationMessagePolicy": {"FallbackToLogsOnError", "File"}, "RestartPolicy": {"OnFailure", "Never"}, "OSName": {"linux"},
	"StorageMedium": {"Memory"}, "PodFSGroupChangePolicy": {"OnRootMismatch"}, "UnsatisfiableConstraintAction": {"ScheduleAnyway"},
	"NodeInclusionPolicy": {"Honor", "Ignore"}, "NodeSelectorOperator": {"Exists"}, "LabelSelectorOperator": {"Exists"},
	"ConcurrencyPolicy": {"Forbid", "Replace"}, "PodReplacementPolicy": {"Failed"}, "UnhealthyPodEvictionPolicyType": {"AlwaysAllow"},
	"ScalingPolicySelect": {"Min", "Max"}, "HPAScalingPolicyType": {"Pods", "Percent"}, "ResourceName": {"memory", "cpu"},
	"ServiceType": {"NodePort", "ClusterIP"}, "ServiceAffinity": {"ClientIP", "None"},
	"ServiceExternalTrafficPolicy": {"Local", "Cluster"}, "ServiceInternalTrafficPolicy": {"Local", "Cluster"},
	"PathType": {"Exact", "Prefix"}, "PathMatchType": {"Exact", "PathPrefix"}, "HTTPMethod": {"GET", "POST"},
}

// modelField is the way from an object to one of its values. Through a list it takes the last element.
type modelField struct {
	name string
	path []modelStep
}

type modelStep struct {
	key string
	// of is the type without its pointer or list.
	of             reflect.Type
	list, required bool
}

func modelWalk(name string, path []modelStep, of reflect.Type) (fields []modelField) {
	for _, step := range modelStepsOf(of) {
		field := modelField{name + "." + step.key, append(slices.Clip(path), step)}
		only, narrowed := modelOnly[name[strings.LastIndex(name, ".")+1:]]
		switch {
		case modelNotEdited.MatchString(field.name) || narrowed && !slices.Contains(only, step.key):
		case step.isValue():
			fields = append(fields, field)
		default:
			fields = append(fields, modelWalk(field.name, field.path, step.of)...)
		}
	}
	return fields
}

func modelStepsOf(of reflect.Type) (steps []modelStep) {
	for field := range of.Fields() {
		key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == "" {
			steps = append(steps, modelStepsOf(field.Type)...)
			continue
		}
		step := modelStep{key: key, of: field.Type, required: !strings.Contains(options, "omit")}
		for step.of.Kind() == reflect.Pointer || step.of.Kind() == reflect.Slice {
			step.list, step.of = step.list || step.of.Kind() == reflect.Slice, step.of.Elem()
		}
		steps = append(steps, step)
	}
	return steps
}

func (s modelStep) isValue() bool {
	return s.of.Kind() != reflect.Struct ||
		slices.Contains([]reflect.Type{reflect.TypeFor[resource.Quantity](), reflect.TypeFor[intstr.IntOrString](), reflect.TypeFor[metav1.Time]()}, s.of)
}

// modelWriter gives a field a value. The API server judges whether that is valid.
type modelWriter struct {
	number int
	domain string
	// remove takes the value away instead, if there is one that may go.
	remove bool
}

func (e modelWriter) write(object map[string]any, field modelField) {
	last, parent := len(field.path)-1, ""
	for _, step := range field.path[:last] {
		object, parent = e.enter(object, step), step.key
	}
	step := field.path[last]
	switch {
	case step.of.Kind() == reflect.Map:
		e.writeKey(object, step)
	case object[step.key] != nil && e.remove && e.choices(parent, step) == nil:
		delete(object, step.key)
	default:
		object[step.key] = e.value(parent, step, object[step.key])
	}
}

// enter makes what is missing, with the fields that it requires.
func (e modelWriter) enter(object map[string]any, step modelStep) map[string]any {
	found := object[step.key]
	if list, _ := found.([]any); len(list) > 0 {
		found = list[len(list)-1]
	}
	if inner, exists := found.(map[string]any); exists {
		return inner
	}
	made := map[string]any{}
	for _, inner := range modelStepsOf(step.of) {
		if inner.required && inner.isValue() {
			made[inner.key] = e.value(step.key, inner, nil)
		} else if inner.required {
			e.enter(made, inner)
		}
	}
	if object[step.key] = made; step.list {
		object[step.key] = []any{made}
	}
	return made
}

func (e modelWriter) writeKey(object map[string]any, step modelStep) {
	entries, _ := object[step.key].(map[string]any)
	if entries == nil {
		entries = map[string]any{}
		object[step.key] = entries
	}
	text := fmt.Sprint("v", e.number)
	switch {
	case e.remove && entries[modelKey] != nil:
		delete(entries, modelKey)
	case step.of.Elem().Kind() == reflect.Slice:
		entries[modelKey] = base64.StdEncoding.EncodeToString([]byte(text))
	case step.key == "limits": // A template is admitted with requests above its pod's limits, and its pods are not.
		entries["cpu"] = fmt.Sprint(1000+e.number, "m")
	case step.of.Elem().Kind() == reflect.Struct:
		entries["cpu"] = fmt.Sprint(100+e.number, "m")
	default:
		entries[modelKey] = text
	}
}

func (modelWriter) choices(parent string, step modelStep) []any {
	for _, key := range []string{parent + "." + step.key, step.key, step.of.Name()} {
		if values, found := modelValues[key]; found {
			return values
		}
	}
	return nil
}

func (e modelWriter) value(parent string, step modelStep, current any) any {
	if step.list {
		step.list = false
		return []any{e.value(parent, step, nil)}
	}
	if choices := e.choices(parent, step); choices != nil {
		next := choices[(slices.Index(choices, current)+1)%len(choices)]
		if text, isText := next.(string); isText && strings.ContainsAny(text, "./") || next == "Ns" {
			return strings.NewReplacer("N", fmt.Sprint(1+e.number%250), "HOST", e.domain).Replace(text)
		}
		return next
	}
	switch step.of.Kind() {
	case reflect.Bool:
		return current != true
	case reflect.String:
		return fmt.Sprint("v", e.number)
	default:
		return int64(100 + e.number)
	}
}
