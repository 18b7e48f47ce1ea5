// The peers of jobs/images, which runs this program with the source and destination memory as file
// descriptors 3 and 4. Each line of standard input is one request, and gets one line in reply:
//
//   list FROM TO                                    -> the names of the variants; starts a case
//   run FROM TO VARIANT WIDTH HEIGHT CALL_COUNT     -> the nanoseconds of all calls
//
// A variant is a sequence of peer calls on one thread. Its buffers are allocated beforehand, and it
// may fold the normalization into a scale and a bias. A name that ends in "/strips" runs the sequence
// on a few rows at a time, so that the intermediate results stay in cache. A name that starts
// with "traffic/" is no peer: it reads and writes the same bytes, and converts nothing.
#include <immintrin.h>
#include <libyuv.h>
#include <opencv2/core.hpp>
#include <opencv2/dnn.hpp>
#include <opencv2/imgproc.hpp>
#include <sys/mman.h>
#include <sys/stat.h>

#include <chrono>
#include <functional>
#include <iostream>
#include <map>

namespace {

constexpr double means[] = {0.485, 0.456, 0.406}, deviations[] = {0.229, 0.224, 0.225};
constexpr int strip_pixel_count = 16384;

uint8_t *map_file(int descriptor) {
  struct stat status;
  fstat(descriptor, &status);
  return static_cast<uint8_t *>(mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0));
}

uint8_t *const src = map_file(3), *const dst = map_file(4);

// A Strip is some rows of the image, and the intermediate buffers for them.
struct Strip {
  int width, image_height, first_row, height;
  cv::Mat packed, planes[4], blob;

  size_t get_offset() const { return size_t(first_row) * width; }
  size_t count_image_pixels() const { return size_t(image_height) * width; }
  cv::Mat wrap(uint8_t *base, int type, int plane_index = 0) const {
    return cv::Mat(height, width, type, base + (plane_index * count_image_pixels() + get_offset()) * CV_ELEM_SIZE(type));
  }
};

using Stage = std::function<void(Strip &)>;
using Variants = std::map<std::string, Stage>;

// list_decoders returns the calls that convert the source into Strip::packed, as RGB or RGBA.
Variants list_decoders(const std::string &from, int channel_count) {
  bool has_alpha = channel_count == 4;
  auto luma = [](Strip &s) { return src + s.get_offset(); };
  auto chroma = [](Strip &s, int plane_index) { return src + s.count_image_pixels() * (4 + plane_index) / 4 + s.get_offset() / 4; };
  auto planar = [=](auto convert) -> Stage {
    return [=](Strip &s) {
      convert(luma(s), s.width, chroma(s, 0), s.width / 2, chroma(s, 1), s.width / 2, s.packed.data, s.packed.step, s.width, s.height);
    };
  };
  auto packed = [](int type, auto convert, int code) -> Variants {
    return {{"libyuv", [=](Strip &s) { auto in = s.wrap(src, type); convert(in.data, in.step, s.packed.data, s.packed.step, s.width, s.height); }},
            {"cvtColor", [=](Strip &s) { cv::cvtColor(s.wrap(src, type), s.packed, code); }}};
  };
  // libyuv names the bytes of a little-endian word: its ABGR is RGBA in memory, and its RAW is RGB.
  if (from == "YCbCr") return {{"libyuv", planar(has_alpha ? libyuv::J420ToABGR : libyuv::J420ToRAW)}};
  if (from == "I420")
    return {{"libyuv", planar(libyuv::I420ToABGR)},
            {"cvtColor", [](Strip &s) { cv::cvtColor(cv::Mat(s.height * 3 / 2, s.width, CV_8U, src), s.packed, cv::COLOR_YUV2RGBA_I420); }}};
  if (from == "BGRA") return packed(CV_8UC4, libyuv::ARGBToABGR, cv::COLOR_BGRA2RGBA);
  if (from == "RGB24") return packed(CV_8UC3, libyuv::RGB24ToARGB, cv::COLOR_RGB2RGBA);
  auto pairs = [](Strip &s) { return src + s.count_image_pixels() + s.get_offset() / 2; };
  return {{"libyuv", [=](Strip &s) {
             (has_alpha ? libyuv::NV12ToABGR : libyuv::NV12ToRAW)(luma(s), s.width, pairs(s), s.width, s.packed.data, s.packed.step, s.width, s.height);
           }},
          {"cvtColor", [=](Strip &s) {
             cv::cvtColorTwoPlane(s.wrap(src, CV_8U), cv::Mat(s.height / 2, s.width / 2, CV_8UC2, pairs(s)), s.packed,
                                  has_alpha ? cv::COLOR_YUV2RGBA_NV12 : cv::COLOR_YUV2RGB_NV12);
           }}};
}

Stage chain(Stage first, Stage second) {
  return [=](Strip &s) { first(s), second(s); };
}

Variants list_to_rgba(const std::string &from) {
  Variants variants;
  for (auto &[name, decode] : list_decoders(from, 4))
    variants[name] = chain([](Strip &s) { s.packed = s.wrap(dst, CV_8UC4); }, decode);
  return variants;
}

Variants list_to_planes(const std::string &from, int depth) {
  bool is_bgr = from == "BGR24";
  Variants sources, variants; // a source sets Strip::packed
  if (is_bgr || from == "RGBA") {
    sources[""] = [=](Strip &s) { s.packed = s.wrap(src, is_bgr ? CV_8UC3 : CV_8UC4); };
  } else {
    for (int channel_count : {3, 4})
      for (auto &[name, decode] : list_decoders(from, channel_count))
        sources[name + std::to_string(channel_count) + "+"] = chain([=](Strip &s) { s.packed.create(s.height, s.width, CV_8UC(channel_count)); }, decode);
  }
  Stage split_by_libyuv = [](Strip &s) {
    uint8_t *a = s.planes[0].data, *b = s.planes[1].data, *c = s.planes[2].data;
    if (s.packed.channels() == 3) libyuv::SplitRGBPlane(s.packed.data, s.packed.step, a, s.width, b, s.width, c, s.width, s.width, s.height);
    else libyuv::SplitARGBPlane(s.packed.data, s.packed.step, c, s.width, b, s.width, a, s.width, nullptr, 0, s.width, s.height);
  };
  Stage split_by_opencv = [](Strip &s) { cv::split(s.packed, s.planes); };
  Stage normalize = [=](Strip &s) {
    for (int c = 0; c < 3; c++) s.planes[is_bgr ? 2 - c : c].convertTo(s.wrap(dst, depth, c), depth, 1 / (255 * deviations[c]), -means[c] / deviations[c]);
  };
  Stage make_blob = [=](Strip &s) {
    cv::dnn::Image2BlobParams parameters(cv::Scalar(1 / deviations[0], 1 / deviations[1], 1 / deviations[2]) / 255, {},
                                         cv::Scalar(means[0], means[1], means[2]) * 255, is_bgr);
    cv::Mat out(std::vector{1, 3, s.height, s.width}, depth, dst), rgb = s.packed;
    if (rgb.channels() == 4) cv::cvtColor(s.packed, s.planes[3], cv::COLOR_RGBA2RGB), rgb = s.planes[3];
    cv::dnn::blobFromImageWithParams(rgb, depth == CV_32F ? out : s.blob, parameters);
    if (depth != CV_32F) s.blob.convertTo(out, depth);
  };
  for (auto &[name, source] : sources) {
    for (auto suffix : {"", "/strips"}) {
      variants[name + "SplitPlane+convertTo" + suffix] = chain(source, chain(split_by_libyuv, normalize));
      variants[name + "split+convertTo" + suffix] = chain(source, chain(split_by_opencv, normalize));
    }
    if (name.empty() || name == "libyuv3+") variants[name + "blobFromImage"] = chain(source, make_blob);
  }
  return variants;
}

Variants list_from_planes(int depth) {
  Stage denormalize = [=](Strip &s) {
    for (int c = 0; c < 3; c++) s.wrap(src, depth, c).convertTo(s.planes[c], CV_8U, 255 * deviations[c], 255 * means[c]);
  };
  Variants variants;
  for (std::string suffix : {"", "/strips"}) {
    variants["convertTo+MergePlane" + suffix] = chain(denormalize, [](Strip &s) {
      libyuv::MergeARGBPlane(s.planes[2].data, s.width, s.planes[1].data, s.width, s.planes[0].data, s.width, nullptr, 0,
                             dst + 4 * s.get_offset(), 4 * s.width, s.width, s.height);
    });
    variants["convertTo+merge" + suffix] = chain(denormalize, [](Strip &s) { cv::merge(s.planes, 4, s.wrap(dst, CV_8UC4)); });
  }
  return variants;
}

// A Traffic has the number of planes, and the 32-byte vectors that 64 pixels occupy in each.
struct Traffic { int plane_count, vector_count; };

enum class Access { plain, prefetched, non_temporal };

template <Traffic in, Traffic out, Access access> [[gnu::target("avx2")]] void move_bytes(Strip &s) {
  constexpr int prefetch_distance = 32; // in vectors
  const size_t batch_count = s.count_image_pixels() / 64;
  auto *first_input = reinterpret_cast<const __m256i *>(src);
  auto *first_output = reinterpret_cast<__m256i *>(dst);
  for (size_t batch = 0; batch < batch_count; batch++) {
    __m256i sum = _mm256_setzero_si256();
#pragma GCC unroll 24
    for (int i = 0; i < in.plane_count * in.vector_count; i++) {
      auto *input = first_input + (i / in.vector_count * batch_count + batch) * in.vector_count + i % in.vector_count;
      if (access != Access::plain && i % 2 == 0) _mm_prefetch(input + prefetch_distance, _MM_HINT_T0);
      sum = _mm256_or_si256(sum, *input);
    }
#pragma GCC unroll 24
    for (int i = 0; i < out.plane_count * out.vector_count; i++) {
      auto *output = first_output + (i / out.vector_count * batch_count + batch) * out.vector_count + i % out.vector_count;
      if (access == Access::prefetched && i % 2 == 0) _mm_prefetch(output + prefetch_distance, _MM_HINT_T0);
      access == Access::non_temporal ? _mm256_stream_si256(output, sum) : _mm256_store_si256(output, sum);
    }
  }
  _mm_sfence();
}

// visit_traffic calls visit with the Traffic of a format as its template argument.
void visit_traffic(const std::string &format, auto visit) {
  if (format == "float32") visit.template operator()<Traffic{3, 8}>();
  else if (format == "float16") visit.template operator()<Traffic{3, 4}>();
  else if (format.ends_with("A")) visit.template operator()<Traffic{1, 8}>();
  else if (format.ends_with("24")) visit.template operator()<Traffic{1, 6}>();
  else visit.template operator()<Traffic{1, 3}>();
}

Variants list_traffic(const std::string &from, const std::string &to) {
  Variants variants;
  visit_traffic(from, [&]<Traffic in> {
    visit_traffic(to, [&]<Traffic out> {
      variants = {{"traffic/plain", move_bytes<in, out, Access::plain>},
                  {"traffic/prefetched", move_bytes<in, out, Access::prefetched>},
                  {"traffic/non-temporal", move_bytes<in, out, Access::non_temporal>}};
    });
  });
  return variants;
}

Variants list_peers(const std::string &from, const std::string &to) {
  const std::map<std::string, int> depths{{"float32", CV_32F}, {"float16", CV_16F}};
  if (depths.contains(from)) return list_from_planes(depths.at(from));
  return depths.contains(to) ? list_to_planes(from, depths.at(to)) : list_to_rgba(from);
}

// strips has the buffers of each variant of the current case, so that no timed call allocates them.
std::map<std::string, Strip> strips;

Strip &get_strip(const std::string &variant, int width, int height) {
  auto [entry, is_new] = strips.try_emplace(variant, Strip{width, height, 0, height});
  Strip &s = entry->second;
  if (is_new) {
    if (variant.ends_with("/strips"))
      for (s.height = std::max(strip_pixel_count / width / 2, 1) * 2; height % s.height != 0;) s.height -= 2;
    for (auto &plane : s.planes) plane = cv::Mat(s.height, width, CV_8U, cv::Scalar(255));
  }
  return s;
}

} // namespace

int main() {
  cv::setNumThreads(1);
  for (std::string command, from, to; std::cin >> command >> from >> to; std::cout << std::endl) {
    Variants variants = list_peers(from, to);
    variants.merge(list_traffic(from, to));
    if (command == "list") {
      strips.clear();
      for (auto &[name, stage] : variants) std::cout << name << ' ';
      continue;
    }
    std::string variant;
    int width, height, call_count;
    std::cin >> variant >> width >> height >> call_count;
    Stage &stage = variants.at(variant);
    Strip &strip = get_strip(variant, width, height);
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < call_count; i++)
      for (strip.first_row = 0; strip.first_row < height; strip.first_row += strip.height) stage(strip);
    std::cout << std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  }
}
