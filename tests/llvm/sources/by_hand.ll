; What people write and compilers do not: aliases of types, gaps in numbers, intrinsics with no declaration.
target datalayout = "e-p1:32:32-i64:64-n32:64"
%word = type i32
%lanes = type <2 x %word>
%node = type <{ ptr, [3x i8], %word }>
%unknown = type opaque
$group = comdat any

@5 = global %node <{ ptr @6, [3 x i8] c"a\00\\", i32 u0xFF }>, section "s", comdat($group), align 8
@"" = thread_local(initialexec) global fp128 0xL00000000000000013FFF000000000000
@field = constant i64 ptrtoint (ptr getelementptr inbounds (%node, ptr @5, i32 0, i32 1, i32 2) to i64)
@label = addrspace(1) global ptr blockaddress(@jumps, %second)
@other = weak alias %node, ptr @5
@chosen = ifunc void (), ptr @choose

declare ptr @choose() #9
declare i32 @handler(...)

define %word @numbers(%word %3, i64 %wide, %lanes %pair, ptr byval(%node) %place) {
  %7 = call i32 @llvm.umax(i32 %3, i32 1)
  call i64 @llvm.umax(i64 %wide, i64 1)
  %mixed = shufflevector %lanes %pair, %lanes splat (i32 3), <4 x i32> <i32 0, i32 poison, i32 2, i32 1>
  %many = getelementptr nusw %node, ptr %place, <4 x i32> %mixed, i32 2
  %old = cmpxchg weak volatile ptr %place, i32 0, i32 %7 syncscope("agent") acq_rel monotonic, align 4
  %bits = extractvalue { i32, i1 } %old, 0
  atomicrmw fmax ptr %place, half 0xH3C00 seq_cst
  ret i32 %bits, !note !{!"text", i8 1, null, !0}
}

define void @jumps(i8 %which) personality ptr @handler {
  switch i8 %which, label %first [ i8 -1, label %second ]
first:
  invoke void @chosen() [ "deopt"(i8 %which) ] to label %second unwind label %pad
second:
  callbr void asm sideeffect "nop", "!i"() to label %third [label %first]
third:
  indirectbr ptr blockaddress(@jumps, %second), [label %second]
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr null filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught
}

!0 = distinct !{!0}
