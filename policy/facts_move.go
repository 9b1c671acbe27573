package policy

// MoveStep describes a write to an object that carries a mark of a move. Unlike the other facts
// these come from no index: endpoints and pods change too fast to trust a cache with.
type MoveStep struct {
	// Kind is Service or Ingress.
	Kind   string `json:"kind"`
	Object Ref    `json:"object"`
	// MovingTo is the object's mark before the write.
	MovingTo string `json:"movingTo"`

	// Before and After are a written Service. After is nil for a deletion, and is Ready
	// when its selector matches a ready pod.
	Before *MovingService `json:"before"`
	After  *MovingService `json:"after"`
	// Counterpart and Source are the Services that the moving-to and moved-from marks name, if they exist.
	Counterpart *MovingService `json:"counterpart"`
	Source      *MovingService `json:"source"`
	// Idle says that the write turns the Service's callers away from a side that has no pods, ready or not.
	Idle bool `json:"idle"`
	// RoutedBy lists the Ingresses that route to the written Service.
	RoutedBy []Ref `json:"routedBy"`

	// Dropped lists the routes that a written Ingress gives up.
	Dropped []DroppedRoute `json:"dropped"`
}

// MovingService is a Service on either side of a move.
type MovingService struct {
	Ref
	MovingTo string `json:"movingTo"`
	// ExternalName is empty unless the Service is an alias.
	ExternalName string `json:"externalName"`
	HasSelector  bool   `json:"hasSelector"`
	// Ports are spelt 80/TCP.
	Ports []string `json:"ports"`
	Ready bool     `json:"ready"`

	// MovedFrom is the other mark in full, and PortNames the name of each of Ports.
	MovedFrom string            `json:"movedFrom"`
	PortNames map[string]string `json:"portNames"`
	// AsksForBridge holds from a bridge's start, and Bridged once the Service has come to depend on it.
	AsksForBridge bool `json:"asksForBridge"`
	Bridged       bool `json:"bridged"`
	// BothWays is set while it keeps its selector beside the bridge on purpose.
	BothWays bool `json:"bothWays"`
	// Mirrored says that some bridge ends at this Service or leads through it.
	Mirrored bool `json:"mirrored"`
}

// DroppedRoute is a route that is given up, with the routes at its place in the target namespace.
type DroppedRoute struct {
	Route      Route       `json:"route"`
	Successors []Successor `json:"successors"`
}

// Successor is a route in the target namespace, and whether its backend has a ready endpoint or needs none.
type Successor struct {
	Route Route `json:"route"`
	Ready bool  `json:"ready"`
}

// MoveFacts returns the facts about one step of a move.
func MoveFacts(step MoveStep) Facts { return Facts{review: review{Kind: "Move", Step: &step}} }
