#!/bin/sh
# usage: build.sh [images|normalize]...
# Builds the named programs, or both, against the peers that are installed in $STRIDED_PEERS, and puts them there.
set -eu
dir=$STRIDED_PEERS
yuv=$dir/yuv/usr/lib/x86_64-linux-gnu

build_program() { # NAME LIBRARY...
	name=$1
	shift
	g++ -std=c++20 -O2 -fopenmp -o "$dir/$name" "$(dirname "$0")/$name.cpp" \
		-isystem "$dir/main/include" -isystem "$dir/opencv/include/opencv5" -isystem "$dir/yuv/usr/include" \
		-L"$dir/main/lib" -L"$dir/opencv/lib" -L"$yuv" -lopencv_core "$@" \
		-Wl,--disable-new-dtags,-rpath,"$dir/main/lib:$dir/opencv/lib:$dir/openvino/lib:$yuv"
}

for program in ${*:-images normalize}; do
	case $program in
	images)
		# OpenCV's dnn library, which has blobFromImage, links to the OpenVINO release that its package names.
		requirement=$(grep -ho 'libopenvino >=[^"]*' "$dir"/opencv/conda-meta/libopencv-*.json | head -n 1)
		[ -e "$dir/openvino/lib" ] || micromamba create -y -q -p "$dir/openvino" -c conda-forge "$requirement"
		build_program images -lopencv_imgproc -lopencv_dnn -lyuv
		;;
	*) build_program "$program" -ltorch_cpu -lc10 -ldnnl ;;
	esac
done
