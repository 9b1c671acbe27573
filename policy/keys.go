package policy

// Group is the API group of ExceptionRecords and of the RBAC resource "exceptions".
const Group = "policy.example.com"

// The label and annotations that make up a Namespace's exception.
const (
	LabelException    = Group + "/allow-duplicate-ingress"
	AnnotationExpires = LabelException + "-expires"
	AnnotationReason  = LabelException + "-reason"
	AnnotationHosts   = LabelException + "-hosts"
	AnnotationPaths   = LabelException + "-paths"
	AnnotationPeers   = LabelException + "-peers"
	// AnnotationFurtherGrants holds, as a JSON list, the grants that stand beside the one in the keys above.
	AnnotationFurtherGrants = LabelException + "-further-grants"
)

// LabelClosed puts a Namespace under the rule namespace-closed when it is "true".
const LabelClosed = Group + "/closed"

// AnnotationContact on a Namespace says whom a denial tells the developer to ask.
const AnnotationContact = Group + "/contact"

// The annotations by which an Ingress or a route lets other namespaces in.
const (
	AnnotationShareWith         = Group + "/share-with"
	annotationShareWithSelector = Group + "/share-with-selector"
	AnnotationSharePaths        = Group + "/share-paths"
)

// The marks of a move. Each holds "<namespace>/<name>" of the object on the other side.
const (
	AnnotationMovingTo  = Group + "/moving-to"
	AnnotationMovedFrom = Group + "/moved-from"
)
