// The second stage: `hma` and `hma3` of each length, compared into one bit a bar. Neither they nor
// the blends that they smooth ever leave the workgroup.

@group(0) @binding(1) var<storage, read> convolutions: array<Convolution>;
@group(0) @binding(2) var<storage, read> rows: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> sides: array<u32>;

var<workgroup> words: array<atomic<u32>, BLOCK_WORDS>;

fn opaque_quad(x: vec4f) -> vec4f {
    return vec4f(opaque(x.x), opaque(x.y), opaque(x.z), opaque(x.w));
}

// 3a − b − c. 3a would round. In this form, which fast math cannot regroup, three equal inputs give
// exactly a.
fn input(convolution: Convolution, quad: u32) -> vec4f {
    let a = rows[quad_at(convolution.a, quad)];
    let over_b = opaque_quad(a - rows[quad_at(convolution.b, quad)]);
    let over_c = opaque_quad(a - rows[quad_at(convolution.c, quad)]);
    return a + (over_b + over_c);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn compare(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let place = place_of(id, shape.lengths);
    let quad = place.block * WORKGROUP_SIZE + lane;
    let first_convolution = shape.rows + 2u * place.item;
    let hma = convolve(convolutions[first_convolution], quad, lane);
    let hma3 = convolve(convolutions[first_convolution + 1u], quad, lane);

    // Unequal f32 values are further apart than the tie rule's 1e-12, so `<` is that rule.
    let bits = select(vec4u(), vec4u(1u, 2u, 4u, 8u), hma < hma3);
    let bar = 4u * lane;
    atomicOr(&words[bar / WORD_BARS], (bits.x | bits.y | bits.z | bits.w) << (bar % WORD_BARS));
    workgroupBarrier();
    if lane < BLOCK_WORDS {
        let first_word = (place.item * shape.blocks + place.block) * BLOCK_WORDS;
        sides[first_word + lane] = atomicLoad(&words[lane]);
    }
    finish();
}
