# METADATA
# description: What Gatekeeper asks about. Its audit and gator ask with no operation, user or old object.
package lib.inventory.review

# METADATA
# description: The kind of the object. Undefined for a deletion, and for a namesake in another API group.
kind := input.review.kind.kind if {
	not input.review.operation == "DELETE"
	input.review.kind.group in {"", "networking.k8s.io"}
} else := input.review.kind.kind if {
	not input.review.operation == "DELETE"
	input.review.kind.group == "gateway.networking.k8s.io"
	regex.match(`Route$|^ListenerSet$`, input.review.kind.kind)
}

# METADATA
# description: The object as it would be stored.
written := input.review.object

# METADATA
# description: The object before an update, and otherwise an empty one.
# scope: document
default previous := {}

previous := input.review.oldObject if is_object(input.review.oldObject)

# METADATA
# description: The written object's namespace and name.
ref := {
	"namespace": object.get(written, ["metadata", "namespace"], "default"),
	"name": object.get(written, ["metadata", "name"], ""),
}

# METADATA
# description: Whether somebody is writing the object, as opposed to an audit looking at it.
admission if input.review.operation != ""

# METADATA
# description: Whether the inventory has the object, as it does of all that an audit looks at.
stored if data.inventory.namespace[ref.namespace][written.apiVersion][kind][ref.name]

# METADATA
# description: The chart's policy values.
settings := input.parameters.settings

# METADATA
# description: The time of the review.
now := time.format([time.now_ns(), "UTC", "RFC3339Nano"])
