package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/handover/internal/move/carry"
	"example.com/handover/internal/move/forward"
	"example.com/handover/internal/move/gate"
	"example.com/handover/internal/move/journal"
	"example.com/handover/internal/move/preflight"
	"example.com/handover/internal/move/stage"
	"example.com/handover/internal/shared/controller"
)

// The ways of forwarding.
const (
	Alias  = forward.Alias
	Bridge = forward.Bridge
)

// Settings are all that a user says about a move, by flags or in a move file.
type Settings struct {
	// Service is how a move file names one Service. It is the same as that one name.
	Service string `json:"service"`
	journal.Selection
	From string `json:"from"`
	To   string `json:"to"`
	// Forward and ClusterDomain come from the cluster when empty.
	Forward       string      `json:"forward,omitempty"`
	ClusterDomain string      `json:"clusterDomain,omitempty"`
	PeerContexts  []string    `json:"peerContexts,omitempty"`
	Rehearsals    []Rehearsal `json:"rehearsals,omitempty"`

	stage.Options
}

// DefaultSettings returns the times that hold unless the user gives others.
func DefaultSettings() Settings {
	return Settings{Options: stage.Options{
		Soak:    model.Duration(5 * time.Minute),
		Weights: stage.DefaultWeights(),
		Settle:  model.Duration(3 * time.Second),
		Drain:   model.Duration(5 * time.Second),
		DNSTTL:  model.Duration(30 * time.Second),
		Timeout: model.Duration(10 * time.Minute),
	}}
}

// Selected returns what moves.
func (s *Settings) Selected() journal.Selection {
	if s.Service != "" {
		return journal.Selection{Names: []string{s.Service}}
	}
	return s.Selection
}

// Choose takes the names on a command line. They replace whatever a file selects.
func (s *Settings) Choose(selection journal.Selection) {
	if selection.Ways() > 0 {
		s.Service, s.Selection = "", selection
	}
}

// ValidateSource names what is wrong with the settings that every verb needs.
func (s *Settings) ValidateSource() error {
	if s.Timeout <= 0 {
		return errors.New("the timeout must be above zero")
	}
	switch {
	case s.Selected().Ways() == 0:
		return errors.New("missing the Service, or a selection: KIND/NAME, --release, -l or --all")
	case s.From == "":
		return errors.New("missing --from, the Service's old namespace")
	case s.Service != "" && s.Ways() > 0:
		return errors.New("a move file has either service, or one of names, release, selector and all")
	}
	return cmp.Or(s.Selected().Validate(), validName("--from", s.From))
}

// Validate names the first setting that a move cannot use.
func (s *Settings) Validate() error {
	if err := cmp.Or(s.ValidateSource(), validName("--to", s.To)); err != nil {
		return err
	}
	switch {
	case s.From == s.To:
		return fmt.Errorf("--from and --to are both %s", s.To)
	case !slices.Contains([]string{"", Alias, Bridge}, s.Forward):
		return fmt.Errorf("--forward is %q: use alias or bridge", s.Forward)
	case s.ClusterDomain != "" && len(validation.IsDNS1123Subdomain(s.ClusterDomain)) > 0:
		return fmt.Errorf("--cluster-domain %q is not a DNS name", s.ClusterDomain)
	}
	if _, err := controller.Named(s.Controller); err != nil && s.Controller != "" {
		return fmt.Errorf("--controller: %w", err)
	}
	forChecks := slices.DeleteFunc(slices.Clone(s.Accept), func(key string) bool {
		return key == stage.AcceptDifferences || key == stage.AcceptFewerGates || strings.HasPrefix(key+":", stage.AcceptSecretValue+":")
	})
	return cmp.Or(s.ValidateGates(), carry.Validate(s.Carry), preflight.CheckAccepted(forChecks))
}

// ValidateGates names the first gate that cannot be used.
func (s *Settings) ValidateGates() error {
	switch {
	case len(s.Queries) > 0 && s.Prometheus == "":
		return errors.New("a query needs --prometheus")
	case len(s.Queries) == 0 && s.Prometheus != "":
		return errors.New("--prometheus needs at least one --gate-query")
	case slices.ContainsFunc(s.GateCommands, func(command string) bool { return strings.TrimSpace(command) == "" }):
		return errors.New("a --gate-command is empty, and would always pass")
	}
	if err := s.Weights.Validate(); err != nil {
		return fmt.Errorf("the weights are %s: %w", s.Weights, err)
	}
	if _, err := gate.ParseURL(s.Prometheus); err != nil && s.Prometheus != "" {
		return fmt.Errorf("--prometheus: %w", err)
	}
	for i, probe := range s.Probes {
		if _, err := gate.ParseURL(probe.URL); err != nil {
			return fmt.Errorf("--probe number %d: %w", i+1, err)
		}
	}
	for _, query := range s.Queries {
		if query.Min != nil && query.Max != nil && *query.Min > *query.Max {
			return fmt.Errorf("query %s has a min above its max", query.Query)
		}
	}
	return nil
}

func validName(what, name string) error {
	if name == "" {
		return fmt.Errorf("missing %s", what)
	}
	if len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("%s is %q: a name has at most 63 lower-case letters, digits and hyphens", what, name)
	}
	return nil
}
