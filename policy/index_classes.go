package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"example.com/handover/internal/shared/controller"
)

// SetIngressClass records an IngressClass by its name and its spec.controller. Ingresses that are
// in the index already stay as they were read.
func (x *Index) SetIngressClass(name, controllerName string) {
	profile := controller.OfIngressClass(controllerName)
	x.mu.Lock()
	defer x.mu.Unlock()
	x.classes[name] = profile
}

// DeleteIngressClass forgets an IngressClass.
func (x *Index) DeleteIngressClass(name string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.classes, name)
}

// Controller names the profile of the controller that serves a class, such as "traefik", or "generic".
// It goes by the settings, then by the IngressClass, then by the class's name. No tenant can write those.
func (x *Index) Controller(settings Settings, class string) string {
	return x.profile(settings, class).Name
}

func (x *Index) profile(settings Settings, class string) *controller.Profile {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.knownProfile(settings, class)
}

// knownProfile is profile for a caller that holds the lock.
func (x *Index) knownProfile(settings Settings, class string) *controller.Profile {
	if name, set := settings.Controllers[class]; set {
		if profile, err := controller.Named(name); err == nil {
			return profile
		}
	}
	if profile := x.classes[class]; profile != nil {
		return profile
	}
	return controller.OfClassName(class)
}

// ReadIngress returns the routes that an Ingress claims, as the controller of each of its classes reads it.
func (x *Index) ReadIngress(settings Settings, object *networkingv1.Ingress) *Ingress {
	return readIngress(object, func(class string) *controller.Profile {
		x.mu.RLock()
		profile := x.knownProfile(settings, class)
		ranked := isTraefik(profile) || class == "" && x.hasTraefik(settings)
		if x.mu.RUnlock(); ranked {
			x.fileIngresses()
		}
		return profile
	})
}

func (s Settings) validateControllers() error {
	for _, class := range slices.Sorted(maps.Keys(s.Controllers)) {
		if class == "" {
			return errors.New("controllers has an empty class; any controller may serve an Ingress that names none")
		}
		if _, err := controller.Named(s.Controllers[class]); err != nil {
			return fmt.Errorf("controllers.%s: %w", class, err)
		}
	}
	return nil
}
