/* Matrix products, for kernels.h. Arguments that are `const int` are constants at each call, so
 * that the loops over them unroll and the sums stay in registers. */

#define PANEL_VECTORS (TB_PANEL / LANES)

/* A tile of sums is several rows of a panel or two, which share their weights, or for a row that
 * is left over, several panels. */
#if LANES == 16
#define TILE_PANELS 2
#else
#define TILE_PANELS 1
#endif
#define TILE_ROWS (8 / PANEL_VECTORS)
#define LONE_ROW_PANELS (8 / PANEL_VECTORS)
#define MOST_SUMS (8 * TILE_PANELS)

/* One group's product, for agents that share its right side. */
typedef struct product {
    const uint32_t *starts, *offsets;
    const char *left; /* the first agent's: floats, or a tb_quantized */
    const float *right, *bias, *scales;
    float *out;
    uint32_t depth, columns, rows_each, rows;
    size_t left_step, out_step; /* from one agent to the next, in bytes and in floats */
} product;

/* A row of a product. Rows go through one agent after another. */
typedef struct cursor {
    const char *left; /* its agent's */
    float *out;
    uint32_t row; /* within its agent */
} cursor;

INLINE cursor first_row(const product *p) {
    return (cursor){p->left, p->out, 0};
}

/* Returns the row, and moves on. */
INLINE cursor take_row(const product *p, cursor *at) {
    if (at->row == p->rows_each) {
        at->left += p->left_step;
        at->out += p->out_step - (size_t)p->rows_each * p->columns;
        at->row = 0;
    }
    cursor taken = *at;
    at->out += p->columns;
    at->row++;
    return taken;
}

INLINE const float *floats_of(const product *p, cursor at) {
    return (const float *)(const void *)at.left + p->starts[at.row];
}

/* Where a vector's weights lie, from those of the first vector at the same depth. */
INLINE size_t weights_of(int vector, size_t depth) {
    return vector / PANEL_VECTORS * depth * TB_PANEL + vector % PANEL_VECTORS * LANES;
}

/* ---- Tiles --------------------------------------------------------------------------------- */

INLINE void sum_floats(const product *p, const cursor *at, uint32_t column, floats *sums,
                       const int rows, const int vectors) {
    const size_t depth = p->depth;
    const float *right = p->right + column * depth, *left[TILE_ROWS];
    UNROLLED for (int n = 0; n < rows; n++) left[n] = floats_of(p, at[n]);
    UNROLLED for (int n = 0; n < rows * vectors; n++) {
        sums[n] = load(p->bias + column + n % vectors * LANES);
    }
    for (size_t k = 0; k < depth; k++, right += TB_PANEL) {
        uint32_t offset = p->offsets[k];
        UNROLLED for (int n = 0; n < rows * vectors; n++) {
            sums[n] += left[n / vectors][offset] * load(right + weights_of(n % vectors, depth));
        }
    }
}

INLINE void sum_integers(const product *p, const cursor *at, uint32_t column, floats *sums,
                         const int rows, const int vectors) {
    const size_t depth = p->depth;
    const int8_t *right = (const int8_t *)p->right + 2 * (column * depth);
    const tb_quantized *agent[TILE_ROWS];
    const int16_t *left[TILE_ROWS];
    bits whole[MOST_SUMS];
    UNROLLED for (int n = 0; n < rows; n++) {
        agent[n] = (const void *)at[n].left;
        left[n] = agent[n]->values + p->starts[at[n].row];
    }
    UNROLLED for (int n = 0; n < rows * vectors; n++) whole[n] = (bits){0};
    for (size_t k = 0; k < depth; k++, right += 2 * TB_PANEL) {
        uint32_t offset = p->offsets[k];
        UNROLLED for (int n = 0; n < rows * vectors; n++) {
            int32_t pair;
            __builtin_memcpy(&pair, left[n / vectors] + offset, sizeof pair);
            whole[n] =
                add_pair_products(whole[n], right + 2 * weights_of(n % vectors, depth), pair);
        }
    }
    UNROLLED for (int n = 0; n < rows * vectors; n++) {
        uint32_t first = column + n % vectors * LANES;
        floats scale = agent[n / vectors]->scale * load(p->scales + first);
        sums[n] =
            __builtin_convertvector((integers)whole[n], floats) * scale + load(p->bias + first);
    }
}

INLINE void multiply_tile(const product *p, cursor *next, uint32_t column, const int rows,
                          const int panels, const int quantized) {
    const int vectors = panels * PANEL_VECTORS;
    cursor at[TILE_ROWS];
    floats sums[MOST_SUMS];
    UNROLLED for (int n = 0; n < rows; n++) at[n] = take_row(p, next);
    if (quantized)
        sum_integers(p, at, column, sums, rows, vectors);
    else
        sum_floats(p, at, column, sums, rows, vectors);
    UNROLLED for (int n = 0; n < rows * vectors; n++) {
        uint32_t first = column + n % vectors * LANES;
        float *out = at[n / vectors].out + first;
        if (n % vectors < vectors - PANEL_VECTORS)
            store(out, sums[n]);
        else if (first < p->columns)
            store_some(out, sums[n], p->columns - first);
    }
}

INLINE int panels_remain(const product *p, uint32_t column, uint32_t panels) {
    return column + (panels - 1) * TB_PANEL < p->columns;
}

/* Fills the columns from `first_column` on, for `count` rows, and moves `next` past those rows. */
INLINE void multiply_rows(const product *p, cursor *next, uint32_t count, uint32_t first_column,
                          const int rows, const int widest, const int quantized) {
    const cursor start = *next;
    uint32_t column = first_column;
    UNROLLED for (int halved = 0; halved < 4; halved++) {
        const int panels = widest >> halved;
        for (; panels && panels_remain(p, column, panels); column += panels * TB_PANEL) {
            *next = start;
            for (uint32_t done = 0; done < count; done += rows)
                multiply_tile(p, next, column, rows, panels, quantized);
        }
    }
}

INLINE void multiply(const product *p, uint32_t first_column, const int quantized) {
    cursor next = first_row(p);
    uint32_t rest = p->rows % TILE_ROWS;
    if (p->rows > rest)
        multiply_rows(p, &next, p->rows - rest, first_column, TILE_ROWS, TILE_PANELS, quantized);
    if (TILE_ROWS == 8 && rest >= 4) {
        multiply_rows(p, &next, 4, first_column, TILE_ROWS / 2, TILE_PANELS, quantized);
        rest -= 4;
    }
    if (rest) multiply_rows(p, &next, rest, first_column, 1, LONE_ROW_PANELS, quantized);
}

/* ---- Narrow products ----------------------------------------------------------------------- */

#if LANES == 16
/* A last layer often has so few columns that a vector can hold them for four rows. */
INLINE int is_narrow(const product *p, uint32_t run) {
    return p->columns <= 4 && run == p->depth && run % 4 == 0 && p->rows % TILE_ROWS == 0;
}

/* Adds one depth's products. `values` has four depths of each row. */
#define ADD_DEPTH(sums, values, weights, k)                                                        \
    sums += (floats)_mm512_permute_ps(values, k * 0x55) *                                          \
            (floats)_mm512_broadcast_f32x4(_mm_loadu_ps(weights + k * TB_PANEL))

INLINE void multiply_narrow(const product *p) {
    cursor next = first_row(p);
    for (uint32_t done = 0; done < p->rows; done += TILE_ROWS) {
        const float *left[TILE_ROWS];
        float *out[TILE_ROWS];
        floats sums[TILE_ROWS / 4];
        UNROLLED for (int n = 0; n < TILE_ROWS; n++) {
            cursor at = take_row(p, &next);
            left[n] = floats_of(p, at) + p->offsets[0], out[n] = at.out;
            sums[n / 4] = (floats)_mm512_broadcast_f32x4(_mm_loadu_ps(p->bias));
        }
        for (size_t k = 0; k < p->depth; k += 4) {
            const float *weights = p->right + k * TB_PANEL;
            UNROLLED for (int n = 0; n < TILE_ROWS; n += 4) {
                __m512 values = _mm512_castps128_ps512(_mm_loadu_ps(left[n] + k));
                values = _mm512_insertf32x4(values, _mm_loadu_ps(left[n + 1] + k), 1);
                values = _mm512_insertf32x4(values, _mm_loadu_ps(left[n + 2] + k), 2);
                values = _mm512_insertf32x4(values, _mm_loadu_ps(left[n + 3] + k), 3);
                ADD_DEPTH(sums[n / 4], values, weights, 0);
                ADD_DEPTH(sums[n / 4], values, weights, 1);
                ADD_DEPTH(sums[n / 4], values, weights, 2);
                ADD_DEPTH(sums[n / 4], values, weights, 3);
            }
        }
        UNROLLED for (int n = 0; n < TILE_ROWS; n++) {
            const float *own = (const float *)sums + 4 * n;
            _mm_mask_storeu_ps(out[n], (__mmask8)((1u << p->columns) - 1), _mm_loadu_ps(own));
        }
    }
}
#endif

/* ---- Skipping zeros ------------------------------------------------------------------------ */

/* A ReLU leaves about half of its values 0. Each row then goes alone through a block of weights,
 * which stays in the first cache for all rows, and visits only its other values. */
#define BLOCK_DEPTH 64
#define BLOCK_COLUMNS (LANES == 4 ? 32 : 64)
#define BLOCK_VECTORS (BLOCK_COLUMNS / LANES)
#define SAMPLED_ROWS 3

/* A bit for each of up to BLOCK_DEPTH values that is not 0. */
INLINE uint64_t nonzero_values(const float *values, uint32_t count) {
    uint64_t found = 0;
    if (count == BLOCK_DEPTH) {
        UNROLLED for (uint32_t k = 0; k < BLOCK_DEPTH; k += LANES) {
            found |= (uint64_t)nonzero_lanes(load(values + k)) << k;
        }
        return found;
    }
    for (uint32_t k = 0; k < count; k += LANES)
        found |= (uint64_t)nonzero_lanes(load(values + k)) << k;
    return found & ((1ull << count) - 1);
}

/* Judges by a sample. Either way, the results have the same bits. */
INLINE int skipping_pays(const product *p, uint32_t run) {
    if (!run || p->columns < BLOCK_COLUMNS) return 0;
    uint32_t count = run < BLOCK_DEPTH ? run : BLOCK_DEPTH, nonzero = 0;
    uint32_t rows = p->rows < SAMPLED_ROWS ? p->rows : SAMPLED_ROWS;
    cursor next = first_row(p);
    for (uint32_t row = 0; row < rows; row++) {
        const float *values = floats_of(p, take_row(p, &next)) + p->offsets[0];
        nonzero += (uint32_t)__builtin_popcountll(nonzero_values(values, count));
    }
    return 3 * nonzero < 2 * rows * count;
}

/* Adds the products from depth `first` to `first + count`, whose values lie in order. */
INLINE void add_block(const product *p, uint32_t column, uint32_t first, uint32_t count) {
    const size_t depth = p->depth, offset = p->offsets[first];
    const float *right = p->right + column * depth + (size_t)first * TB_PANEL;
    cursor next = first_row(p);
    /* The next block's weights are fetched meanwhile, a few for each row. */
    const uint32_t fetches = p->rows < 8 || first + count + BLOCK_DEPTH > depth ? 0 : BLOCK_DEPTH;
    const uint32_t fetches_each = fetches ? (fetches + p->rows - 1) / p->rows : 0;
    for (uint32_t row = 0, fetched = 0; row < p->rows; row++) {
        for (uint32_t n = 0; n < fetches_each && fetched < fetches; n++, fetched++)
            UNROLLED for (int v = 0; v < BLOCK_VECTORS; v += PANEL_VECTORS) {
                __builtin_prefetch(right + (count + fetched) * TB_PANEL + weights_of(v, depth), 0,
                                   2);
            }
        cursor at = take_row(p, &next);
        const float *left = floats_of(p, at) + offset;
        const float *so_far = (first ? at.out : p->bias) + column;
        floats sums[BLOCK_VECTORS];
        UNROLLED for (int n = 0; n < BLOCK_VECTORS; n++) sums[n] = load(so_far + n * LANES);
        for (uint64_t rest = nonzero_values(left, count); rest; rest &= rest - 1) {
            size_t k = (size_t)__builtin_ctzll(rest);
            UNROLLED for (int n = 0; n < BLOCK_VECTORS; n++) {
                sums[n] += left[k] * load(right + k * TB_PANEL + weights_of(n, depth));
            }
        }
        UNROLLED for (int n = 0; n < BLOCK_VECTORS; n++)
            store(at.out + column + n * LANES, sums[n]);
    }
}

/* Returns how many columns it has filled. */
TARGET __attribute__((noinline)) static uint32_t multiply_skipping(const product *given,
                                                                   uint32_t run) {
    const product p = *given; /* a copy, which no store can alias */
    uint32_t column = 0;
    for (; column + BLOCK_COLUMNS <= p.columns; column += BLOCK_COLUMNS)
        for (uint32_t first = 0, end = run; first < p.depth; end += run)
            for (uint32_t count; first < end; first += count) {
                count = end - first < BLOCK_DEPTH ? end - first : BLOCK_DEPTH;
                add_block(&p, column, first, count);
            }
    return column;
}

/* ---- Quantizing ---------------------------------------------------------------------------- */

/* The size of the largest value. As an integer, a NaN's is the largest of all. */
INLINE float largest_size(const float *values, uint32_t count) {
    integers sizes = (integers)splat(0x1p-64f); /* keeps a scale clear of denormals */
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        sizes = larger(sizes, (integers)magnitude(load(values + i)));
    if (i < count) sizes = larger(sizes, (integers)magnitude(load_some(values + i, count % LANES)));
    int32_t word = largest_lane(sizes);
    float size;
    __builtin_memcpy(&size, &word, sizeof size);
    return size;
}

INLINE void store_rounded(int16_t *to, floats x) {
    halves rounded = __builtin_convertvector((integers)(x + ROUNDER), halves);
    __builtin_memcpy(to, &rounded, sizeof rounded);
}

/* Scales each agent's values so that the largest is `limit`, and rounds them. All scales come
 * first, so that no agent waits for its divisions. */
INLINE void quantize(float *room, tb_place from, size_t agents, uint32_t count, float limit) {
    for (size_t agent = 0; agent < agents; agent++) {
        tb_quantized *out = (void *)(room + agent * from.agent_step);
        float largest = largest_size(from.first + agent * from.agent_step, count);
        out->scale = largest < INFINITE ? largest / limit : __builtin_nanf("");
        out->factor = limit / largest;
    }
    for (size_t agent = 0; agent < agents; agent++) {
        tb_quantized *out = (void *)(room + agent * from.agent_step);
        const float *values = from.first + agent * from.agent_step, factor = out->factor;
        size_t i = 0;
        for (; i + LANES <= count; i += LANES)
            store_rounded(out->values + i, load(values + i) * factor);
        if (i < count)
            store_rounded(out->values + i, load_some(values + i, count % LANES) * factor);
        out->values[count] = 0;
    }
}

/* ---- The instructions ---------------------------------------------------------------------- */

INLINE void multiply_groups(const tb_agents *agents, const tb_step *step, tb_place left,
                            const int quantized) {
    const tb_policy *policy = agents->policy;
    const tb_instruction *instruction = step->instruction;
    const tb_windows *windows = &instruction->matmul.left;
    tb_place right = tb_place_of(agents, instruction->matmul.right);
    tb_place bias = tb_place_of(agents, instruction->matmul.bias);
    const float *scales = quantized ? tb_place_of(agents, instruction->matmul.scales).first : NULL;
    uint32_t groups = instruction->matmul.groups, rows_each = instruction->outer / groups;
    size_t width = (size_t)tb_padded_columns(instruction);
    size_t matrix_words = width * windows->depth / (quantized ? 2 : 1);
    uint32_t together = right.agent_step || bias.agent_step ? 1 : agents->count;
    for (size_t agent = 0; agent < agents->count; agent += together) {
        float *out = agents->rows + agent * policy->row_stride + instruction->out;
        for (size_t group = 0; group < groups; group++) {
            const product p = {
                .starts = policy->tables + windows->starts + group * rows_each,
                .offsets = policy->tables + windows->offsets,
                .left = (const char *)(left.first + agent * left.agent_step),
                .right = right.first + agent * right.agent_step + group * matrix_words,
                .bias = bias.first + agent * bias.agent_step + group * width,
                .scales = quantized ? scales + group * width : NULL,
                .out = out + group * rows_each * instruction->inner,
                .depth = windows->depth,
                .columns = instruction->inner,
                .rows_each = rows_each,
                .rows = together * rows_each,
                .left_step = left.agent_step * sizeof(float),
                .out_step = policy->row_stride,
            };
#if LANES == 16
            if (!quantized && is_narrow(&p, step->run)) {
                multiply_narrow(&p);
                continue;
            }
#endif
            uint32_t filled = 0;
            if (!quantized && skipping_pays(&p, step->run)) {
                const product copy = p; /* so that `p` itself can stay in registers */
                filled = multiply_skipping(&copy, step->run);
            }
            multiply(&p, filled, quantized);
        }
    }
}

TARGET static void matmul(const tb_agents *agents, const tb_step *step) {
    multiply_groups(agents, step, tb_place_of(agents, step->instruction->matmul.left.address), 0);
}

TARGET static void matmul_int8(const tb_agents *agents, const tb_step *step) {
    const tb_policy *policy = agents->policy;
    const tb_windows *windows = &step->instruction->matmul.left;
    tb_place left = tb_place_of(agents, windows->address);
    float *room = agents->rows + policy->quantized_at;
    /* No sum can overflow: it has `depth` pairs of weights, and none is larger than 128. */
    uint32_t limit = INT32_MAX / 256 / windows->depth;
    quantize(room, left, agents->count, step->instruction->matmul.span,
             (float)(limit < INT16_MAX ? limit : INT16_MAX));
    multiply_groups(agents, step, (tb_place){room, policy->row_stride}, 1);
}
