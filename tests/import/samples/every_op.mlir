#name = loc("x")
!square = tensor<4x4xf32>
module @every_op attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["i"=1]> loc(unknown)
  func.func public @main(%x: !square {tf.aliasing_output = 0 : i32} loc(#name), %v: tensor<4xf32> loc("state['v']"), %i: tensor<i32> loc("file.py":1:2), %p: tensor<i1>) -> (!square {jax.result_info = "result[0]"}, tensor<4xf32>) {
    %zero = stablehlo.constant dense<0.000000e+00> : tensor<f32> loc(#late)
    %blob = stablehlo.constant dense<"0x0000803F000000400000404000008040"> : tensor<4xf32>
    %kept = stablehlo.constant dense_resource<weights> : tensor<2xi16>
    %0 = stablehlo.add %v, %blob : tensor<4xf32> loc(#late)
    %1 = stablehlo.compare  LT, %v, %0,  TOTALORDER : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %2 = stablehlo.select %1, %v, %0 : tensor<4xi1>, tensor<4xf32>
    %3 = stablehlo.broadcast_in_dim %2, dims = [1] : (tensor<4xf32>) -> !square
    %4 = stablehlo.dot_general %x, %3, contracting_dims = [1] x [0], precision = [DEFAULT, HIGHEST] : (!square, !square) -> !square
    %5 = stablehlo.reduce(%4 init: %zero) applies stablehlo.maximum across dimensions = [0] : (!square, tensor<f32>) -> tensor<4xf32>
    %6 = stablehlo.iota dim = 0 : tensor<4xi32>
    %7:2 = stablehlo.reduce(%5 init: %zero), (%6 init: %i) across dimensions = [0] : (tensor<4xf32>, tensor<4xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
     reducer(%a: tensor<f32>, %b: tensor<f32>) (%c: tensor<i32>, %d: tensor<i32>)  {
      %e = stablehlo.add %a, %b : tensor<f32>
      %f = stablehlo.xor %c, %d : tensor<i32>
      stablehlo.return %e, %f : tensor<f32>, tensor<i32>
    }
    %8 = stablehlo.while(%carry = %7#1) : tensor<i32> attributes {note}
    cond {
      %go = stablehlo.compare LT, %carry, %i : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %go : tensor<i1>
    } do {
      %next = "stablehlo.if"(%p) ({
        stablehlo.return %i : tensor<i32>
      }, {
        %more = func.call @twice(%carry) : (tensor<i32>) -> tensor<i32>
        stablehlo.return %more : tensor<i32>
      }) : (tensor<i1>) -> tensor<i32>
      stablehlo.return %next : tensor<i32>
    }
    %9 = stablehlo.slice %x [0:4:2, 1:3] : (!square) -> tensor<2x2xf32>
    %10 = stablehlo.pad %9, %zero, low = [1, 0], high = [1, 1], interior = [0, 1] : (tensor<2x2xf32>, tensor<f32>) -> !square
    %11 = stablehlo.reshape %10 : (!square) -> tensor<1x4x4xf32>
    %12 = stablehlo.convolution(%11, %11) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2], pad = [[0, 1]], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> tensor<1x3x4xf32>
    %13 = "stablehlo.gather"(%x, %6) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 4>}> : (!square, tensor<4xi32>) -> !square
    %14 = "stablehlo.reduce_window"(%v, %zero) <{padding = dense<[[1, 0]]> : tensor<1x2xi64>, window_dimensions = array<i64: 2>}> ({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      %e = "stablehlo.add"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%e) : (tensor<f32>) -> ()
    }) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
    %15 = stablehlo.fft %v, type = RFFT, length = [4] : (tensor<4xf32>) -> tensor<3xcomplex<f32>>
    %values, %indices = chlo.top_k(%14, k = 2) : tensor<4xf32> -> (tensor<2xf32>, tensor<2xi32>)
    %16 = chlo.erfc %14 : tensor<4xf32> -> tensor<4xf32>
    %17 = stablehlo.composite "my.twice" %8 {composite_attributes = {k = 2.5e+00 : f64}, decomposition = @twice} : (tensor<i32>) -> tensor<i32>
    %18 = stablehlo.dynamic_slice %16, %17, sizes = [2] : (tensor<4xf32>, tensor<i32>) -> tensor<2xf32>
    %19 = stablehlo.concatenate %18, %values, dim = 0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
    %20 = sdy.sharding_constraint %19 <@mesh, [{"i"}]> : tensor<4xf32>
    %21 = stablehlo.custom_call @mine(%20) {mhlo.backend_config = {uplo = 76 : ui8}, sdy.sharding_rule = #sdy.op_sharding_rule<([i])->([j]) {i=4, j=4}, custom>} : (tensor<4xf32>) -> tensor<4xf32>
    return %13, %21 : !square, tensor<4xf32>
  }
  func.func private @twice(%n: tensor<i32>) -> tensor<i32> {
    %0 = stablehlo.add %n, %n : tensor<i32>
    return %0 : tensor<i32>
  }
} loc(unknown)
#late = loc(callsite("jit(f)/add"(#name) at #name))

{-#
  dialect_resources: {
    builtin: {
      weights: "0x020000000100FFFF"
    }
  }
#-}
