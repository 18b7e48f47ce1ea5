#!/bin/sh
# usage: install.sh BUILD_DIRECTORY
# Installs the peer libraries into the current directory, and builds BUILD_DIRECTORY/native.cpp against them.
# Needs x86-64 Debian (after apt-get update), micromamba and g++ 12 or later.
set -eu
dir=$PWD build=$1

create_environment() { # NAME PACKAGE...; a finished environment is kept
	name=$1
	shift
	[ -e "$name/.done" ] && return
	micromamba create -y -q -p "$dir/$name" -c conda-forge "$@"
	touch "$name/.done"
}
# The current PyTorch, JAX and OpenCV do not resolve together. Only OpenCV's
# core library is used, and the first environment has all that it needs.
create_environment main 'numpy>=2.5' 'pytorch>=2.14=cpu_mkl*' 'onednn>=3.13=omp*' libopenblas
create_environment jax 'jaxlib>=0.10=cpu*' jax
create_environment opencv --no-deps 'libopencv=5'
yuv=$dir/yuv/usr/lib/x86_64-linux-gnu
if [ ! -e "$yuv/libyuv.so" ]; then
	apt-get -qq download libyuv-dev libyuv0 libjpeg62-turbo
	for deb in ./*.deb; do dpkg -x "$deb" yuv && rm "$deb"; done
fi

evaluate_python() { main/bin/python -c "import numpy, sysconfig; print($1)"; }
g++ -std=c++20 -O2 -fopenmp -fPIC -shared -o "$build/partial.so" "$build/native.cpp" \
	-isystem main/include -isystem opencv/include/opencv5 -isystem yuv/usr/include \
	-isystem "$(evaluate_python 'numpy.get_include()')" -isystem "$(evaluate_python 'sysconfig.get_path("include")')" \
	-Lmain/lib -Lopencv/lib -L"$yuv" -ltorch_cpu -lc10 -ldnnl -l:libopenblas.so.0 -lopencv_core -lyuv \
	-Wl,--disable-new-dtags,-rpath,"$dir/main/lib:$dir/opencv/lib:$yuv"
mv "$build/partial.so" "$build/adapter.so"
