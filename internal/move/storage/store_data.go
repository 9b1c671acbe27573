package storage

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// store recognises a store by its image or, since images get renamed, by a mount that only that store would have.
func (c container) store() *store {
	for i := range stores {
		if stores[i].program.MatchString(c.program()) || c.runs(&stores[i]) {
			return &stores[i]
		}
	}
	for i := range stores {
		for _, m := range c.holders(stores[i].folders) {
			if slices.ContainsFunc(stores[i].folders, func(folder string) bool { return isOwnFolder(m.Path, folder) }) {
				return &stores[i]
			}
		}
	}
	return nil
}

// isOwnFolder holds for a mount at a store's folder or just above its "data". One at the top, such as /data, could be anyone's.
func isOwnFolder(mounted, folder string) bool {
	return strings.Count(mounted, "/") > 1 && (mounted == folder || mounted+"/data" == folder || mounted+"/mnesia" == folder)
}

func (c container) runs(s *store) bool {
	words := slices.Concat(c.Command, c.Args)
	return len(words) > 0 && s.program.MatchString(path.Base(words[0]))
}

// serves tells a store from a client or a backup that uses its image.
func (c container) serves(s *store) bool {
	return len(c.Ports) > 0 || c.runs(s) || len(c.Command) == 0 && (len(c.Args) == 0 || strings.HasPrefix(c.Args[0], "-"))
}

// dataPaths returns those that its settings give.
func (c container) dataPaths() (paths []string) {
	for _, match := range dataSetting.FindAllStringSubmatch(c.settings, -1) {
		paths = append(paths, path.Clean(cmp.Or(match[1:]...)))
	}
	return paths
}

func (c container) dataOf(s *store) []Folder {
	logsWrites := writesLog.MatchString(c.settings)
	if s.keepsNothing != nil && s.keepsNothing.MatchString(c.settings) && !logsWrites {
		return nil
	}
	folders := c.dataPaths()
	if len(folders) == 0 {
		folders = s.folders
	}
	holders := c.holders(folders)
	guessed := len(holders) == 0
	if guessed { // A configuration file may name another folder.
		holders = slices.DeleteFunc(slices.Clone(c.mounts), func(m Folder) bool { return !m.mayHoldStore() })
	}
	switch lasting := slices.IndexFunc(holders, Folder.lasts); {
	case lasting >= 0 && (guessed || s.sharesFolder || !c.serves(s)):
		return nil
	case lasting >= 0:
		return []Folder{holders[lasting]}
	case len(holders) > 0:
		holders[0].Doubtful = s.mayBeProvisioned
		return holders[:1]
	case c.serves(s) && (!s.mayBeCache || logsWrites):
		return []Folder{{Path: folders[0], In: NoVolume}}
	}
	return nil
}

// mayHoldStore is for a store that has no mount where its data usually is.
func (f Folder) mayHoldStore() bool {
	return f.looksLikeData() || f.lasts() && !f.looksLikeScratch() && !besideStore.MatchString(f.Path)
}
