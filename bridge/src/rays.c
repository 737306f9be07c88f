/* The ray sensor's angles and layout. */
#include "tickbridge.h"

void tb_ray_angles(uint32_t count, float max_degrees, uint32_t order, float *degrees) {
    float step = count > 1 ? max_degrees / ((float)(count - 1) / 2) : 0;
    for (uint32_t i = 0; i < count; i++) {
        float steps_left = (float)i - (float)(count - 1) / 2;
        if (order == TB_RAYS_ALTERNATING) {
            uint32_t place = i + count % 2; /* as if the middle ray of an odd fan were a pair */
            float outward = (float)(place / 2) + (count % 2 ? 0.f : 0.5f);
            steps_left = place % 2 ? outward : -outward;
        }
        degrees[i] = 90 + steps_left * step;
    }
}

/* A NaN stays one, so that it is reported. */
static float fraction_of(const tb_ray_hit *hit) {
    if (hit->group == TB_RAY_MISS || hit->fraction > 1) return 1;
    return hit->fraction <= 0 ? 0 : hit->fraction;
}

void tb_write_rays(tb_writer *writer, const tb_ray_hit *hits, uint32_t count,
                   uint32_t group_count) {
    uint64_t end = writer->count + (uint64_t)count * (group_count + 2ull);
    if (writer->dtype != TB_FLOAT32 || end > writer->size || !count) {
        for (uint32_t i = 0; i < count; i++) {
            tb_write_one_hot(writer, hits[i].group, group_count);
            tb_write(writer, hits[i].group == TB_RAY_MISS);
            tb_write(writer, fraction_of(&hits[i]));
        }
        return;
    }
    float *out = (float *)writer->data + writer->count;
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t group = 0; group < group_count; group++)
            *out++ = (uint32_t)hits[i].group == group;
        *out++ = hits[i].group == TB_RAY_MISS;
        *out++ = fraction_of(&hits[i]);
    }
    writer->count = (uint32_t)end;
}

void tb_write_ray_distances(tb_writer *writer, const tb_ray_hit *hits, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) tb_write(writer, fraction_of(&hits[i]));
}
