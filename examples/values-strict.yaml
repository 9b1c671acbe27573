# Chart values under which every rule denies: an alias must also point at something that resolves.
# Run handover audit first, to see what already breaks them.
policy:
  rules:
    externalname-target: enforce
