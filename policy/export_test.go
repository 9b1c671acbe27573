package policy

func (x *Index) Usage(namespace string) int { return x.usageOf(namespace) }
