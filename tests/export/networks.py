"""Small policies that together use every instruction and function of the interpreter."""

import numpy as np

from policy.support import graph, spec_of


def weights(**shapes):
    random = np.random.default_rng(0)
    return {name: (random.normal(size=shape) / 3).astype("f") for name, shape in shapes.items()}


def recurrent():
    """An MLP and a GRU, with noise, masks and two branches."""
    model = graph(
        """(float[B,5] vector, float[B,2] epsilon, float[1,B,3] h_in)
        => (float[B,2] continuous, float[B,5] discrete, float[1,B,3] h_out) {
        a = Gemm(vector, first, bias) b = Tanh(a) c = Unsqueeze(b, zero)
        every, h_out = GRU<hidden_size=3>(c, w, r, , , h_in) d = Squeeze(h_out, zero)
        mean = MatMul(d, means) continuous = Add(mean, epsilon) discrete = MatMul(d, logits) }""",
        zero=np.array([0]),
        **weights(first=(5, 70), bias=70, w=(1, 9, 70), r=(1, 9, 3), means=(3, 2), logits=(3, 5)),
    )
    return model, spec_of(2, [2, 3], vector=5)


def camera():
    model = graph(
        """(float[B,3,6,5] camera) => (int64[B,1] discrete, float[B,6] continuous) {
        a = Conv<pads=[1,1,1,1]>(camera, first) b = Relu(a)
        c = MaxPool<kernel_shape=[2,2], strides=[2,2]>(b) d = Conv<group=2>(c, second)
        continuous = Flatten(d) discrete = Multinomial<dtype=7>(continuous) }""",
        **weights(first=(4, 3, 3, 3), second=(6, 2, 3, 2)),
    )
    return model, spec_of(6, [6], camera=((6, 5, 3), "uint8"))


def attention():
    model = graph(
        """(float[B,5,4] entities) => (float[B,4] continuous) {
        q = MatMul(entities, w) k = Transpose<perm=[0,2,1]>(entities) s = MatMul(q, k)
        p = Softmax(s) m = MatMul(p, entities) n = LayerNormalization(m, gain)
        best = ArgMax<axis=2, keepdims=0>(n) e = Gather(table, best) t = Add(n, e)
        continuous = ReduceProd<axes=[1], keepdims=0>(t) }""",
        **weights(w=(4, 4), gain=4, table=(4, 4)),
    )
    return model, spec_of(4, entities=(5, 4))


def wide():
    """Layers wide enough for every tile and for skipping zeros, and a row too large to share."""
    model = graph(
        """(float[B,33,9,8] planes) => (float[B,3] continuous) {
        a = Conv(planes, first) b = Relu(a) c = Conv<strides=[3,3]>(b, second, bias) d = Relu(c)
        e = GlobalAveragePool(d) f = Flatten(e) g = MatMul(f, hidden) h = Relu(g)
        continuous = MatMul(h, head) }""",
        **{
            name: values / 3
            for name, values in weights(
                first=(37, 33, 1, 1),
                second=(70, 37, 1, 2),
                bias=70,
                hidden=(70, 132),
                head=(132, 3),
            ).items()
        },
    )
    return model, spec_of(3, planes=(33, 9, 8))


def functions():
    """The last has denormals on its way."""
    names = [
        "Erf",
        "Sin",
        "Cos",
        "Exp",
        "Tanh",
        "Sigmoid",
        "Softplus",
        "Round",
        "Floor",
        "Sign",
        "Atan",
    ]
    nodes = " ".join(f"y{n} = {name}(wide)" for n, name in enumerate(names))
    model = graph(
        f"""(float[B,11] x) => (float[B,{11 * (len(names) + 3)}] continuous) {{
        wide = Mul(x, three) {nodes} size = Abs(x) root = Sqrt(size) low = LessOrEqual(x, root)
        flag = Cast<to=1>(low) least = Min(root, flag) u = RandomUniformLike(x)
        small = Mul(x, tiny) smaller = Mul(small, tiny) back = Div(smaller, tiny)
        continuous = Concat<axis=1>({", ".join(f"y{n}" for n in range(len(names)))}, least, u, back)
        }}""",
        three=3,
        tiny=1e-20,
    )
    return model, spec_of(11 * (len(names) + 3), x=11)


NETWORKS = {make.__name__: make for make in (recurrent, camera, attention, wide, functions)}
WITH_WEIGHTS = ("recurrent", "camera", "attention", "wide")
