package policy

// VolumeStep is a write to a PersistentVolume that a move holds, or comes to hold by that write.
type VolumeStep struct {
	Name string `json:"name"`
	// HeldBy is the move, as <old namespace>/<name>. From and To are the marked claims, or zero where a mark names nothing.
	HeldBy string `json:"heldBy"`
	From   Ref    `json:"from"`
	To     Ref    `json:"to"`
	// Unlisted is set if the write adds or changes marks, and no open Move lists the volume as they say.
	Unlisted bool   `json:"unlisted"`
	Phase    string `json:"phase"`
	// After is nil for a deletion.
	Before VolumeState  `json:"before"`
	After  *VolumeState `json:"after"`
	// Claim is the one that has the name in After's claimRef, or nil if there is none.
	Claim *VolumeClaim `json:"claim"`
	// MountedBy are the pods that have not ended, and that name the claim in Before's claimRef.
	MountedBy []Ref `json:"mountedBy,omitempty"`
}

// VolumeState is what decides the fate of a volume's data. Claim and UID are its claimRef, and zero without one.
type VolumeState struct {
	Held   bool   `json:"held"`
	Policy string `json:"policy"`
	Claim  Ref    `json:"claim"`
	UID    string `json:"uid"`
}

// VolumeClaim is a PersistentVolumeClaim. Volume is its spec.volumeName.
type VolumeClaim struct {
	UID    string `json:"uid"`
	Volume string `json:"volume"`
	// Terminating is set if it or its namespace is being deleted.
	Terminating bool `json:"terminating"`
}

// VolumeFacts returns the facts about a write to a held volume.
func VolumeFacts(step VolumeStep) Facts {
	return Facts{review: review{Kind: "VolumeMove", VolumeStep: &step}}
}
