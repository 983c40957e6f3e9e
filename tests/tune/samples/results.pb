"¿
4x86_64 x86-64, features=, vector_bytes=16, threads=1Òf32[24,48] fusion(f32[24,32], f32[32,48]), kind=kLoop, calls=@0
@0 {
  v0 = f32[24,32] parameter(0)
  v1 = f32[32,48] parameter(1)
  ROOT v2 = f32[24,48] dot(v0, v1), lhs_contracting_dims={1}, rhs_contracting_dims={0}
}, constant_operands={}Jê¢ (0