// Convolutions, pools, resizing and sampling.
#include "support/onnx_model.h"
#include "support/test.h"

static const OnnxCase cases[] = {
    {"y, i = MaxPool(a) kernel_shape=[2] strides=[2]; return i", "f32[1,1,4] nan nan nan 1",
     "s64[1,1,2] 0 3"},
    {"y = Conv(a, b, c) pads=[1,0,0,1] strides=[2,1] dilations=[1,2]",
     "f32[1,1,3,4] 1 5 2 0 7 3 9 4 6 8 -1 2; f32[2,1,2,2] 1 2 3 4 0 -1 1 0; f32[2] 0.5 -1",
     "f32[1,2,2,3] 11.5 15.5 6.5 39.5 43.5 6.5 0 4 1 -4 3 -2"},
    {"y = Conv(a, b) group=2 auto_pad='SAME_LOWER'", "f32[1,2,3] 1 2 3 4 5 6; f32[2,1,2] 1 10 -1 2",
     "f32[1,2,3] 10 21 32 8 6 7"},
    {"y = ConvTranspose(a, b, c) strides=[2] pads=[1,0] output_padding=[1] group=2",
     "f32[1,2,2] 1 2 3 4; f32[2,2,3] 1 2 3 4 5; f32[4] 0 1 2 3",
     "f32[1,4,5] 2 5 4 6 0 6 10 11 3 1 11 22 14 18 2 6 29 7 11 3"},
    {"p = ConvTranspose(a, b) strides=[2] auto_pad='SAME_UPPER'; "
     "q = ConvTranspose(a, b) strides=[2] output_shape=[4]; return p, q",
     "f32[1,1,2] 1 2; f32[1,1,3] 1 10 100", "f32[1,1,4] 1 10 102 20; f32[1,1,4] 10 102 20 200"},
    {"y = ConvTranspose(a, b) strides=[3] auto_pad='SAME_UPPER'", "f32[1,1,2] 1 2; f32[1,1,1] 10",
     "f32[1,1,4] 10 0 0 20"},
    {"y = MaxPool(a) kernel_shape=[2] strides=[2] auto_pad='VALID' ceil_mode=1", "f32[1,1,3] 1 2 3",
     "f32[1,1,2] 2 3"},
    {"y = DeformConv(a, b, c, , d)",
     "f32[1,1,3,4] 1 5 2 0 7 3 9 4 6 8 -1 2; f32[1,1,2,2] 1 2 3 4; "
     "f32[1,8,2,3] 0.5 -1.25 0 2 0.75; f32[1,4,2,3] 1 0.5",
     "f32[1,1,2,3] 34.5 8.5625 7.5 5.125 22.125 9.0625"},
    {"s = s64[2] 2 3; k = s64[2] 2 2; y = Col2Im(a, s, k) pads=[0,1,0,0]",
     "f32[1,4,3] 1 2 3 4 5 6 7 8 9 10 11 12", "f32[1,1,2,3] 6 8 6 18 20 12"},
    {"y, i = MaxPool(a) kernel_shape=[2,3] strides=[2,2] ceil_mode=1",
     "f32[1,1,3,4] 1 5 2 0 7 3 9 4 6 8 -1 2", "f32[1,1,2,2] 9 9 8 2; s64[1,1,2,2] 6 6 9 11"},
    {"y, i = MaxPool(a) kernel_shape=[2,2] dilations=[1,2] storage_order=1",
     "f32[1,1,3,4] 1 5 2 0 7 3 9 4 6 8 -1 2", "f32[1,1,2,2] 9 5 9 8; s64[1,1,2,2] 7 3 7 5"},
    {"y = MaxPool(a) kernel_shape=[1] strides=[2] ceil_mode=1", "f32[1,1,4] 1 2 3 4",
     "f32[1,1,2] 1 3"},
    {"m, i = MaxPool(a) kernel_shape=[1,2] strides=[1,2]; "
     "y = MaxUnpool(m, i) kernel_shape=[1,2] strides=[1,2]",
     "f32[1,1,3,4] 1 5 2 0 7 3 9 4 6 8 -1 2", "f32[1,1,3,4] 0 5 2 0 7 0 9 0 0 8 0 2"},
    {"p = AveragePool(a) kernel_shape=[3] pads=[1,1] strides=[2] ceil_mode=1; q = "
     "AveragePool(a) kernel_shape=[3] pads=[1,1] strides=[2] ceil_mode=1 count_include_pad=1; "
     "return p, q",
     "f32[1,1,4] 1 2 4 8", "f32[1,1,3] 1.5 4.66667 8; f32[1,1,3] 1 4.66667 4"},
    {"y = AveragePool(a) kernel_shape=[2,2] dilations=[2,1] pads=[1,0,0,0]",
     "f32[1,1,3,4] 1 5 2 0 7 3 9 4 6 8 -1 2", "f32[1,1,2,3] 5 6 6.5 5 3.5 0.75"},
    {"p = LpPool(a) kernel_shape=[3,3] p=3; q = GlobalAveragePool(a); r = GlobalMaxPool(a); "
     "s = GlobalLpPool(a); return p, q, r, s",
     "f32[1,1,3,4] 1 5 2 0 7 3 9 4 6 8 -1 2",
     "f32[1,1,1,2] 12.5189 11.3806; f32[1,1,1,1] 3.83333; f32[1,1,1,1] 9; f32[1,1,1,1] 17.0294"},
    {"opset 7; y = Upsample(a) scales=[1.0,1.0,1.0,2.0] mode='linear'", "f32[1,1,1,2] 1 3",
     "f32[1,1,1,4] 1 2 3 3"},
    {"s = s64[1] 8; y = Resize(a, , , s) mode='linear'", "f32[4] -inf -inf 2e38 -2e38",
     "f32[8] -inf -inf -inf -inf -inf 1e38 -1e38 -2e38"},
    {"opset 10; s = f32[1] 0.7; y = Resize(a, s)", "f32[5] -2.5 -0.5 0 1 3", "f32[3] -2.5 0 1"},
    {"s = s64[1] 7; p = Resize(a, , , s); q = Resize(a, , , s) nearest_mode='ceil' "
     "coordinate_transformation_mode='align_corners'; return p, q",
     "f32[5] -2.5 -0.5 0 1 3", "f32[7] -2.5 -0.5 -0.5 0 1 1 3; f32[7] -2.5 -0.5 0 0 1 3 3"},
    {"s = f32[4] 1 1 0.7 1.3; "
     "y = Resize(a, , s) mode='linear' coordinate_transformation_mode='half_pixel_symmetric'",
     "f32[1,1,3,4] 1 5 2 0 7 3 9 4 6 8 -1 2",
     "f32[1,1,2,5] 2.71429 3.96703 4.21429 3.23077 1.14286 6.28571 6.49451 4.21429 2.04945 "
     "2.57143"},
    {"s = f32[1] 1.5; y = Resize(a, , s) nearest_mode='floor' "
     "coordinate_transformation_mode='half_pixel_symmetric'",
     "f32[3] 0 1 2", "f32[4] 0 0 1 2"},
    {"s = s64[4] 1 1 1 6; y = Resize(a, , , s) mode='cubic' exclude_outside=1 "
     "coordinate_transformation_mode='pytorch_half_pixel'",
     "f32[1,1,3,4] 1 5 2 0 7 3 9 4 6 8 -1 2",
     "f32[1,1,1,6] 0.594594 3.08571 4.95139 2.67361 0.657143 -0.202703"},
    {"s = s64[2] 2 2; p = Resize(a, , , s) mode='linear' antialias=1 axes=[2,3]; "
     "q = Resize(a, , , s) mode='cubic' antialias=1 axes=[2,3]; return p, q",
     "f32[1,1,3,4] 1 5 2 0 7 3 9 4 6 8 -1 2",
     "f32[1,1,2,2] 3.66667 2.83333 5.83333 3; f32[1,1,2,2] 3.82171 3.22088 6.26276 3.0148"},
    {"s = s64[2] 2 9; y = Resize(a, , , s) axes=[2,3] keep_aspect_ratio_policy='not_larger'",
     "f32[1,1,3,4] 1 5 2 0 7 3 9 4 6 8 -1 2", "f32[1,1,2,3] 1 2 0 6 -1 2"},
    {"r = f32[4] 0 0.5 1 1.5; s = s64[2] 1 4; y = Resize(a, r, , s) mode='linear' "
     "extrapolation_value=9.0 coordinate_transformation_mode='tf_crop_and_resize'",
     "f32[2,3] 1 -2 3 4 0.5 -6", "f32[1,4] -0.75 -1.25 9 9"},
    {"p = GridSample(a, b); q = GridSample(a, b) padding_mode='border' align_corners=1; "
     "r = GridSample(a, b) padding_mode='reflection' mode='nearest'; "
     "s = GridSample(a, b) padding_mode='reflection' mode='cubic'; return p, q, r, s",
     "f32[1,1,3,4] 1 5 2 0 7 3 9 4 6 8 -1 2; f32[1,1,4,2] 0.1 0.2 -0.9 0.9 1.3 -0.2 -2.6 3.1",
     "f32[1,1,1,4] 5.55 2.73 0 0; f32[1,1,1,4] 5.95 6.31 3.2 6; f32[1,1,1,4] 9 6 4 0; "
     "f32[1,1,1,4] 6.38859 5.35314 3.5529 -0.48162"},
    {"y = GridSample(a, b)",
     "f32[1,1,2,2,2] 1 2 3 4 5 6 7 8; f32[1,1,1,2,3] 0.1 0.2 -0.3 0.9 -0.8 0",
     "f32[1,1,1,1,2] 3.8 1.68"},
    {"s = s64[4] 1 1 2 2; p = AffineGrid(a, s); q = AffineGrid(a, s) align_corners=1; "
     "return p, q",
     "f32[1,2,3] 1 0.5 0 -1 2 0.25",
     "f32[1,2,2,2] -0.75 -0.25 0.25 -1.25 -0.25 1.75 0.75 0.75; "
     "f32[1,2,2,2] -1.5 -0.75 0.5 -2.75 -0.5 3.25 1.5 1.25"},
    {"p = RoiAlign(a, b, c) output_width=2; q = RoiAlign(a, b, c) sampling_ratio=2 mode='max' "
     "spatial_scale=0.5 coordinate_transformation_mode='output_half_pixel'; return p, q",
     "f32[1,1,3,4] 1 5 2 0 7 3 9 4 6 8 -1 2; f32[3,4] 0 0 4 3 1 0.5 1.5 1 2 1 9 9; s64[3] 0",
     "f32[3,1,1,2] 5 2.66667 3.75 4.25 0.736328 0; f32[3,1,1,1] 3.9375 2.25 3.9375"},
    {"opset 13; y = MaxRoiPool(a, b) pooled_shape=[2,2]",
     "f32[1,1,3,4] 1 5 2 0 7 3 9 4 6 8 -1 2; f32[2,5] 0 0 0 3 2 0 2 1 6 2",
     "f32[2,1,2,2] 7 9 8 9 9 0 2 0"},
};

START_TEST(gives_the_answers) {
  test_onnx_case(cases[_i]);
}
END_TEST

static const OnnxCase refusals[] = {
    {"y = Conv(a, b)", "f32[1,1,3,4] 1 5 2 0 7 3 9 4 6 8 -1 2; f32[1,2,1,1]",
     "do not suit the input"},
    {"y = Conv(a, a) strides=[1,0]", "f32[1,1,3,4] 1 5 2 0 7 3 9 4 6 8 -1 2",
     "strides must be from 1"},
    {"y = MaxPool(a) kernel_shape=[2]", "f32[1,1,3,4] 1 5 2 0 7 3 9 4 6 8 -1 2",
     "kernel_shape must have 2 entries"},
    {"y = MaxPool(a) kernel_shape=[9,1]", "f32[1,1,3,4] 1 5 2 0 7 3 9 4 6 8 -1 2",
     "a window of 9 does not fit"},
    {"s = f32[1] -1; y = Resize(a, , s)", "f32[5] -2.5 -0.5 0 1 3", "the scale -1 is out of range"},
};

START_TEST(refuses) {
  test_onnx_refusal(refusals[_i]);
}
END_TEST

static const OnnxCase failed_runs[] = {
    {"y = RoiAlign(a, b, c)", "f32[1,1,3,4] 1 5 2 0 7 3 9 4 6 8 -1 2; f32[1,4]; s64[1] 1",
     "a batch index is out of range"},
};

START_TEST(fails_the_run) {
  test_onnx_failed_run(failed_runs[_i]);
}
END_TEST

Suite *test_suite(void) {
  return SUITE("ONNX image", EACH(gives_the_answers, cases), EACH(refuses, refusals),
               EACH(fails_the_run, failed_runs));
}
