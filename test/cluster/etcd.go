package cluster

import (
	"context"
	"path/filepath"
	"strconv"

	"example.com/handover/test/program"
)

func (c *Cluster) startEtcd(ctx context.Context, options Options) (url string, err error) {
	path, err := program.Find(ctx, "etcd")
	if err != nil {
		return "", err
	}
	addresses, err := c.FreeAddresses(2)
	if err != nil {
		return "", err
	}
	url, peerURL := "http://"+addresses[0], "http://"+addresses[1]
	etcd, err := c.Run(Command{Name: "etcd", Path: path, Args: []string{
		"--data-dir=" + filepath.Join(c.Dir, "etcd"),
		"--listen-client-urls=" + url, "--advertise-client-urls=" + url,
		"--listen-peer-urls=" + peerURL, "--initial-advertise-peer-urls=" + peerURL, "--initial-cluster=default=" + peerURL,
		"--unsafe-no-fsync=" + strconv.FormatBool(!options.Fsync),
		"--logger=zap", "--log-level=warn",
	}})
	if err != nil {
		return "", err
	}
	return url, etcd.WaitUntil(ctx, "healthy", Answers(url+"/health"))
}
