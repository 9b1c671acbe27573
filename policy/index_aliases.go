package policy

import "slices"

func (x *Index) link(service *Service) {
	if service.ExternalName == "" {
		return
	}
	if x.aliasesOf[service.ExternalName] == nil {
		x.aliasesOf[service.ExternalName] = map[Ref]struct{}{}
	}
	x.aliasesOf[service.ExternalName][service.Ref] = struct{}{}
}

func (x *Index) unlink(service *Service) {
	if service == nil {
		return
	}
	delete(x.aliasesOf[service.ExternalName], service.Ref)
	if len(x.aliasesOf[service.ExternalName]) == 0 {
		delete(x.aliasesOf, service.ExternalName)
	}
}

// AliasChain returns the Services whose targets bear on writing this one: those that it would lead
// to, in order and ending with the first that is no alias or does not exist, and all that lead into it.
func (x *Index) AliasChain(settings Settings, service *Service) (onward, inbound []Ref) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	inbound, _ = x.inbound(settings, service.Ref)
	return x.onward(settings, service), inbound
}

func (x *Index) onward(settings Settings, service *Service) []Ref {
	var chain []Ref
	seen := map[Ref]bool{service.Ref: true}
	for service != nil {
		next, inside := settings.ServiceNamed(service.ExternalName)
		if !inside || seen[next] {
			break
		}
		seen[next] = true
		chain = append(chain, next)
		service = x.services[next]
	}
	return chain
}

// inbound returns every alias that leads into a Service, nearest first, and one longest chain of them.
func (x *Index) inbound(settings Settings, service Ref) (all, deepest []Ref) {
	var farthest []Ref
	leadsTo := map[Ref]Ref{}
	for level := []Ref{service}; len(level) > 0; {
		farthest = level
		start := len(all)
		for _, ref := range level {
			for source := range x.aliasesOf[ServiceHost(ref.Name, ref.Namespace, settings.ClusterDomain)] {
				if _, seen := leadsTo[source]; !seen && source != service {
					leadsTo[source] = ref
					all = append(all, source)
				}
			}
		}
		level = all[start:]
	}
	for ref := slices.MinFunc(farthest, Ref.Compare); ref != service; ref = leadsTo[ref] {
		deepest = append(deepest, ref)
	}
	return all, deepest
}
