package policy

// sharedPlane stands for every data plane that more than one Gateway or class is on.
const sharedPlane = "shared"

// RouteHosts returns the hosts on which a route adds claims, by data plane. Under the rules on routes, two
// writes can bear on each other only if one has a host that is, or covers, one of the other's under the same key.
func (x *Index) RouteHosts(settings Settings, namespace Namespace, route, previous *GatewayObject) map[string][]string {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.hostsByPlane(settings, x.routeChange(route, previous, namespace).added)
}

// IngressHosts is [Index.RouteHosts] for an Ingress. It is empty in a cluster that has neither Traefik nor any
// object of Gateway API's, or if nothing could share the Ingress's data plane.
func (x *Index) IngressHosts(settings Settings, ingress, previous *Ingress) map[string][]string {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if !x.gateways.hasIngresses {
		return nil
	}
	return x.hostsByPlane(settings, x.ingressClaims(settings, ingress.contending(previous), ingress.router))
}

func (x *Index) hostsByPlane(settings Settings, groups []claimGroup) map[string][]string {
	hosts, shared := map[string][]string{}, map[string]bool{}
	for _, group := range groups {
		if _, known := shared[group.Parent]; !known {
			shared[group.Parent] = len(x.dataPlane(group.site, settings)) > 1
		}
		// Kinds that meet have the same first.
		layer := kindsMeeting(group.Kind)[0] + " "
		if group.Kind != kindIngress {
			hosts[layer+group.Parent] = append(hosts[layer+group.Parent], group.Host)
		}
		if shared[group.Parent] {
			hosts[layer+sharedPlane] = append(hosts[layer+sharedPlane], group.Host)
		}
	}
	return hosts
}
