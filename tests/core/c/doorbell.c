/* Both sides of the doorbell as two threads, for ThreadSanitizer. The payload is plain memory, so
 * only the doorbell orders it. A semaphore that never times out stands for each socket: one lost
 * wake hangs the program. */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <semaphore.h>

#include "check.h"
#include "doorbell.h"

static tb_header header;
static sem_t hub_socket, engine_socket;
static uint64_t question, reply, exchanges;

static int is_answered(void *ring) {
    return atomic_load(&header.answer) == *(uint64_t *)ring;
}

/* Each side spins in some exchanges and not in others, so that all four pairings occur. */
static void *run_engine(void *unused) {
    tb_spinner spinner = {0};
    for (uint64_t ring = 1; ring <= exchanges; ring++) {
        question = 3 * ring;
        if (tb_publish(&header.ring, ring, &header.hub_sleeping)) sem_post(&hub_socket);
        if (ring & 64) tb_spin(&spinner, is_answered, &ring);
        while (!is_answered(&ring)) {
            tb_announce_sleep(&header.engine_sleeping);
            if (!is_answered(&ring)) sem_wait(&engine_socket);
            atomic_store(&header.engine_sleeping, 0);
        }
        CHECK(reply == 3 * ring + 1);
    }
    return unused;
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    exchanges = strtoull(arguments[1], NULL, 10);
    sem_init(&hub_socket, 0, 0);
    sem_init(&engine_socket, 0, 0);
    pthread_t engine;
    pthread_create(&engine, NULL, run_engine, NULL);
    tb_hub_bells bells = {.headers = {&header}, .count = 1};
    for (uint64_t ring = 1; ring <= exchanges; ring++) {
        if (ring & 128) tb_hub_spin(&bells);
        while (!tb_hub_look(&bells)) {
            if (tb_hub_sleep(&bells)) sem_wait(&hub_socket);
            tb_hub_wake(&bells);
        }
        CHECK(question == 3 * ring);
        reply = question + 1;
        if (tb_hub_answer(&header)) sem_post(&engine_socket);
    }
    pthread_join(engine, NULL);
    printf("%llu exchanges\n", (unsigned long long)exchanges);
    return 0;
}
