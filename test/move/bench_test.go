package move

import "testing"

// BenchmarkMove times a whole move with the default --settle, and without soak or drain. Pods start at once.
func BenchmarkMove(b *testing.B) {
	for _, way := range ways {
		b.Run(way, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				s := shopScene(b)
				b.StartTimer()
				s.expect(0, "move", "--forward", way, "--settle=3s")
			}
		})
	}
}
