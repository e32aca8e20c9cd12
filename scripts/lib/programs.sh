# shellcheck shell=bash
# Puts the Kubernetes programs on PATH. Missing ones are downloaded into ECSLIKE_CACHE from conda-forge or, as a
# fallback, from their upstream releases.

KUBERNETES_VERSION=1.34.3
ETCD_VERSION=3.6.5
HELM_VERSION=3.19.0
: "${ECSLIKE_CACHE:=${XDG_CACHE_HOME:-$HOME/.cache}/ecslike}"
: "${ECSLIKE_KUBERNETES_RELEASES:=https://dl.k8s.io/release}"
: "${ECSLIKE_ETCD_RELEASES:=https://github.com/etcd-io/etcd/releases/download}"
: "${ECSLIKE_HELM_RELEASES:=https://get.helm.sh}"

fail() {
  echo "error: $*" >&2
  exit 1
}

is_installed() { command -v "$1" >/dev/null; }

get_architecture() {
  case $(uname -m) in
    x86_64) echo amd64 ;;
    aarch64) echo arm64 ;;
    *) uname -m ;;
  esac
}

compute_sha256() { sha256sum "$1" | cut -d' ' -f1; }

need_sandbox_programs() {
  need_programs etcd kube-apiserver kube-controller-manager kube-scheduler kubectl helm
}

need_programs() {
  local cache_directory=$ECSLIKE_CACHE/kubernetes-$KUBERNETES_VERSION program missing_programs=()
  export PATH=$PATH:$cache_directory/conda/bin:$cache_directory/releases
  for program; do is_installed "$program" || missing_programs+=("$program"); done
  [ ${#missing_programs[@]} -gt 0 ] || return 0

  echo "Fetching ${missing_programs[*]} into $cache_directory" >&2
  mkdir -p "$cache_directory/releases"
  install_from_conda_forge "$cache_directory/conda" "${missing_programs[@]}" >&2 ||
    echo "Installation from conda-forge failed; trying the upstream releases" >&2
  for program in "${missing_programs[@]}"; do
    is_installed "$program" || install_from_release "$program" "$cache_directory/releases" ||
      fail "could not fetch $program; put it on PATH"
  done
}

install_from_conda_forge() {
  local prefix=$1 subcommand=create conda program packages=()
  shift
  conda=$(command -v micromamba || command -v conda) || return 1
  for program; do
    case $program in
      etcd) packages+=(etcd) ;;
      helm) packages+=(kubernetes-helm) ;;
      kubectl) packages+=("kubernetes-client=${KUBERNETES_VERSION%.*}") ;;
      kubelet) packages+=("kubernetes-node=${KUBERNETES_VERSION%.*}") ;;
      *) packages+=("kubernetes-server=${KUBERNETES_VERSION%.*}") ;;
    esac
  done
  [ ! -d "$prefix/conda-meta" ] || subcommand=install
  "$conda" "$subcommand" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}"
}

# Moves the program into the cache atomically, after its checksum is verified.
install_from_release() (
  program=$1 cache_directory=$2
  os=$(uname -s | tr '[:upper:]' '[:lower:]')
  arch=$(get_architecture)
  download_directory=$(mktemp -d "$cache_directory/.download.XXXXXX") || exit
  trap 'rm -rf "$download_directory"' EXIT
  cd "$download_directory" || exit
  case $program in
    etcd)
      release_url=$ECSLIKE_ETCD_RELEASES/v$ETCD_VERSION
      url=$release_url/etcd-v$ETCD_VERSION-$os-$arch.tar.gz checksums_url=$release_url/SHA256SUMS
      ;;
    helm) url=$ECSLIKE_HELM_RELEASES/helm-v$HELM_VERSION-$os-$arch.tar.gz checksums_url=$url.sha256sum ;;
    *) url=$ECSLIKE_KUBERNETES_RELEASES/v$KUBERNETES_VERSION/bin/$os/$arch/$program checksums_url=$url.sha256 ;;
  esac
  file=${url##*/}
  curl --fail --silent --show-error --location --connect-timeout 20 \
    --output "$file" "$url" --output checksums "$checksums_url" || exit
  expected_checksum=$(awk -v file="$file" 'NF == 1 || $2 == file { print $1 }' checksums)
  [ "$(compute_sha256 "$file")" = "$expected_checksum" ] || fail "$url does not match its checksum"
  if [ "$file" != "$program" ]; then tar -xzf "$file" --strip-components=1 --no-same-owner || exit; fi
  chmod +x "$program" && mv "$program" "$cache_directory/"
)
