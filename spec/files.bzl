"""The protocol's files, in an order in which every definition comes before its first use."""

RPC_FILES = ["rpc.x"]

NFS4_FILES = [
    "nfs4_types.x",
    "nfs4_attrs.x",
    "nfs4_ops_namespace.x",
    "nfs4_ops_io.x",
    "nfs4_ops_state.x",
    "nfs4_ops_sessions.x",
    "nfs4_ops_pnfs.x",
    "nfs4_compound.x",
    "nfs4_callbacks.x",
]

LAYOUT_FILES = [
    "layout_files.x",
    "layout_block.x",
    "layout_scsi.x",
    "layout_flexfiles.x",
]

OPTIONAL_FILES = [
    "nfs3.x",
    "nfs3_mount.x",
    "rdma.x",
]
