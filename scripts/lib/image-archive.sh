# shellcheck shell=bash
# Writes container images without Docker. Requires programs.sh.

# write_image_archive ROOTFS OUTPUT_FILE IMAGE_NAME CONFIG_JSON: writes a single-layer image in `docker save` format.
write_image_archive() (
  rootfs=$1 output_file=$2 image_name=$3 config_json=$4
  staging_directory=$(mktemp -d "$output_file.XXXXXX")
  trap 'rm -rf "$staging_directory"' EXIT
  tar -C "$rootfs" --sort=name --mtime=@1 --owner=0 --group=0 --numeric-owner -cf "$staging_directory/layer.tar" .
  cat >"$staging_directory/config.json" <<END
{"architecture": "$(get_architecture)", "os": "linux", "config": $config_json,
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(compute_sha256 "$staging_directory/layer.tar")"]}}
END
  echo "[{\"Config\": \"config.json\", \"RepoTags\": [\"$image_name\"], \"Layers\": [\"layer.tar\"]}]" \
    >"$staging_directory/manifest.json"
  tar -C "$staging_directory" -cf "$output_file" manifest.json config.json layer.tar
)
