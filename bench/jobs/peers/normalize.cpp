// usage: normalize VARIANT CALL_COUNT
// Converts a 640x640 RGBA image to normalized float32 planes on one thread, checks them, and prints
// the nanoseconds of one call. Each peer may fold the formula into a scale and a bias, which is
// faster and less exact, and all buffers and plans are made beforehand.
#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/InferenceMode.h>
#include <dnnl.hpp>
#include <opencv2/core.hpp>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <map>

namespace {

constexpr int side = 640, pixel_count = side * side;
constexpr float means[] = {0.485, 0.456, 0.406}, deviations[] = {0.229, 0.224, 0.225};
float scales[3], biases[3];
alignas(4096) uint8_t src[4 * pixel_count];
alignas(4096) float dst[3 * pixel_count];

using Op = std::function<void()>;

// make_opencv splits and converts row_count rows at a time; a few rows stay in cache between the two.
Op make_opencv(int row_count) {
  return [row_count, channels = std::vector<cv::Mat>(4)]() mutable {
    for (int offset = 0; offset < pixel_count; offset += row_count * side) {
      cv::split(cv::Mat(row_count, side, CV_8UC4, src + 4 * offset), channels.data());
      for (int c = 0; c < 3; c++)
        channels[c].convertTo(cv::Mat(row_count, side, CV_32F, dst + c * pixel_count + offset), CV_32F, scales[c], biases[c]);
    }
  };
}

// make_onednn reorders with a scale for each channel, and then adds the biases.
Op make_onednn() {
  using M = dnnl::memory;
  using T = M::data_type;
  dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(cpu);
  M from({{1, 3, pixel_count}, T::u8, M::dims{4 * pixel_count, 1, 4}}, cpu, src), to({{1, 3, pixel_count}, T::f32, M::format_tag::abc}, cpu, dst);
  M scale({{3}, T::f32, M::format_tag::a}, cpu, scales), bias({{1, 3, 1}, T::f32, M::format_tag::abc}, cpu, biases);
  dnnl::primitive_attr scaled;
  scaled.set_scales_mask(DNNL_ARG_SRC, 1 << 1);
  dnnl::reorder reorder(dnnl::reorder::primitive_desc(from, to, scaled));
  dnnl::binary add(dnnl::binary::primitive_desc(cpu, dnnl::algorithm::binary_add, to.get_desc(), bias.get_desc(), to.get_desc()));
  return [=]() mutable {
    reorder.execute(stream, {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}, {DNNL_ARG_ATTR_SCALES | DNNL_ARG_SRC, scale}});
    add.execute(stream, {{DNNL_ARG_SRC_0, to}, {DNNL_ARG_SRC_1, bias}, {DNNL_ARG_DST, to}});
    stream.wait();
  };
}

Op make_pytorch() {
  auto from = at::from_blob(src, {3, pixel_count}, {1, 4}, at::kByte), to = at::from_blob(dst, {3, pixel_count}, at::kFloat);
  auto scale = at::from_blob(scales, {3, 1}, at::kFloat), bias = at::from_blob(biases, {3, 1}, at::kFloat);
  return [=] { to.copy_(from).mul_(scale).add_(bias); };
}

const std::map<std::string, std::function<Op()>> variants{
    {"opencv", [] { return make_opencv(side); }}, {"opencv-strips", [] { return make_opencv(16); }},
    {"onednn", make_onednn}, {"pytorch", make_pytorch}};

} // namespace

int main(int argc, char **argv) {
  if (argc != 3 || !variants.contains(argv[1])) return std::fputs("usage: normalize VARIANT CALL_COUNT\n", stderr), 2;
  c10::InferenceMode noAutograd;
  at::set_num_threads(1); // also sets OpenMP's count
  cv::setNumThreads(1);
  for (int c = 0; c < 3; c++) scales[c] = 1 / (255 * deviations[c]), biases[c] = -means[c] / deviations[c];
  for (int i = 0; i < 4 * pixel_count; i++) src[i] = i % 251;

  Op op = variants.at(argv[1])();
  for (int i = 0; i < 5; i++) op();
  long call_count = std::stol(argv[2]);
  auto start = std::chrono::steady_clock::now();
  for (long i = 0; i < call_count; i++) op();
  std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - start;

  for (int i = 0; i < 3 * pixel_count; i++) {
    int c = i / pixel_count;
    if (!(std::abs(dst[i] - (src[i % pixel_count * 4 + c] / 255.f - means[c]) / deviations[c]) < 1e-5))
      return std::fprintf(stderr, "element %d differs from the formula by 1e-5 or more\n", i), 1;
  }
  std::printf("%f", elapsed.count() / call_count);
}
