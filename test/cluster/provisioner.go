package cluster

import (
	"context"
	"os"
	"path/filepath"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// StorageClass is the class that StartProvisioner serves.
const StorageClass = "folders"

// StartProvisioner gives each claim of StorageClass that names no volume a hostPath volume in an empty folder.
// Its policy is Delete, which the real controller carries out. A default class also serves claims that name none.
func (c *Cluster) StartProvisioner(ctx context.Context, asDefault bool) error {
	root, err := os.MkdirTemp("/tmp", "handover-volumes-") // The controller deletes only below /tmp.
	if err != nil {
		return err
	}
	c.OnStop(func() { _ = os.RemoveAll(root) })
	if err := os.Chmod(root, 0o711); err != nil { //nolint:gosec // A Pod may run as another user.
		return err
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	c.OnStop(stop)
	provision := func(object any) {
		claim, ok := object.(*corev1.PersistentVolumeClaim)
		if ok && claim.Spec.VolumeName == "" && claim.Spec.StorageClassName != nil && *claim.Spec.StorageClassName == StorageClass {
			_ = WaitUntil(ctx, "a volume is made", func(ctx context.Context) error { return c.provision(ctx, root, claim) })
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(c.Clientset.CoreV1().RESTClient(), "persistentvolumeclaims", metav1.NamespaceAll, fields.Everything()),
		ObjectType:    &corev1.PersistentVolumeClaim{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: provision, UpdateFunc: func(_, claim any) { provision(claim) }},
	})
	go informer.RunWithContext(ctx)
	return c.Client.Create(ctx, &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: StorageClass, Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": strconv.FormatBool(asDefault)}},
		Provisioner: "example.com/folders",
	})
}

// provision leaves out the annotation provisioned-by, with which the controller would leave deletion to the provisioner.
func (c *Cluster) provision(ctx context.Context, root string, claim *corev1.PersistentVolumeClaim) error {
	name := "pvc-" + string(claim.UID)
	folder := filepath.Join(root, name)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(c.Client.Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName: StorageClass, AccessModes: claim.Spec.AccessModes, VolumeMode: claim.Spec.VolumeMode, Capacity: claim.Spec.Resources.Requests,
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			PersistentVolumeSource:        corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: folder}},
			ClaimRef:                      &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
		},
	}))
}

// Folder is where the hostPath volume of a claim keeps its files. It fails while the claim names no volume.
func (a *Access) Folder(ctx context.Context, namespace, claimName string) (string, error) {
	claim, err := a.Clientset.CoreV1().PersistentVolumeClaims(namespace).Get(ctx, claimName, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	volume, err := a.Clientset.CoreV1().PersistentVolumes().Get(ctx, claim.Spec.VolumeName, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	return volume.Spec.HostPath.Path, nil
}
