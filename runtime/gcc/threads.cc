// The threads, recursive mutexes and conditions of GCC's <objc/thr.h>, on POSIX threads. A call that fails
// returns -1 or null.
#include <objc/message.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <memory>

#include "base/thread_data.h"

// Programs may read `owner` and `depth`.
struct objc_mutex {
  std::atomic<void*> owner{nullptr};
  int depth = 0;
  pthread_mutex_t* backend = &mutex;
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
};

struct objc_condition {
  pthread_cond_t* backend = &condition;
  pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
};

IMPEL_API int __objc_thread_exit_status;
int __objc_thread_exit_status = 0;

namespace {

using ThreadCallback = void (*)();

constinit std::atomic<ThreadCallback> thread_callback{nullptr};
constinit std::atomic<bool> has_other_threads{false};

struct FirstMessage {
  id receiver;
  SEL selector;
  id argument;
};

void* run_thread(void* context) {
  const FirstMessage message = *std::unique_ptr<FirstMessage>{static_cast<FirstMessage*>(context)};
  if (!has_other_threads.exchange(true)) {
    if (const ThreadCallback callback = thread_callback.load()) callback();
  }
  reinterpret_cast<void (*)(id, SEL, id)>(objc_msg_lookup(message.receiver, message.selector))(
      message.receiver, message.selector, message.argument);
  return &__objc_thread_exit_status;
}

void* this_thread_handle() { return reinterpret_cast<void*>(pthread_self()); }

bool is_held_here(const objc_mutex* mutex) {
  return mutex != nullptr && mutex->owner.load(std::memory_order_relaxed) == this_thread_handle();
}

int become_owner(objc_mutex* mutex) {
  mutex->owner.store(this_thread_handle(), std::memory_order_relaxed);
  return mutex->depth = 1;
}

void stop_owning(objc_mutex* mutex) {
  mutex->depth = 0;
  mutex->owner.store(nullptr, std::memory_order_relaxed);
}

// Returns how many times this thread now holds it.
int lock_with(int (*lock)(pthread_mutex_t*), objc_mutex* mutex) {
  if (is_held_here(mutex)) return ++mutex->depth;
  return mutex != nullptr && lock(mutex->backend) == 0 ? become_owner(mutex) : -1;
}

int as_result(int error) { return error == 0 ? 0 : -1; }

}  // namespace

IMPEL_API objc_mutex* objc_mutex_allocate() { return new objc_mutex; }

IMPEL_API int objc_mutex_lock(objc_mutex* mutex) { return lock_with(pthread_mutex_lock, mutex); }

IMPEL_API int objc_mutex_trylock(objc_mutex* mutex) { return lock_with(pthread_mutex_trylock, mutex); }

// Returns how many times this thread still holds it.
IMPEL_API int objc_mutex_unlock(objc_mutex* mutex) {
  if (!is_held_here(mutex)) return -1;
  if (mutex->depth > 1) return --mutex->depth;
  stop_owning(mutex);
  return as_result(pthread_mutex_unlock(mutex->backend));
}

// Waits for it first, and returns the depth of that lock.
IMPEL_API int objc_mutex_deallocate(objc_mutex* mutex) {
  const int depth = objc_mutex_lock(mutex);
  if (depth < 0) return -1;
  pthread_mutex_unlock(mutex->backend);
  pthread_mutex_destroy(mutex->backend);
  delete mutex;
  return depth;
}

IMPEL_API objc_condition* objc_condition_allocate() { return new objc_condition; }

IMPEL_API int objc_condition_signal(objc_condition* condition) {
  return condition != nullptr ? as_result(pthread_cond_signal(condition->backend)) : -1;
}

IMPEL_API int objc_condition_broadcast(objc_condition* condition) {
  return condition != nullptr ? as_result(pthread_cond_broadcast(condition->backend)) : -1;
}

IMPEL_API int objc_condition_deallocate(objc_condition* condition) {
  if (objc_condition_broadcast(condition) != 0) return -1;
  pthread_cond_destroy(condition->backend);
  delete condition;
  return 0;
}

// This thread must hold the mutex exactly once.
IMPEL_API int objc_condition_wait(objc_condition* condition, objc_mutex* mutex) {
  if (condition == nullptr || !is_held_here(mutex) || mutex->depth > 1) return -1;
  stop_owning(mutex);
  pthread_cond_wait(condition->backend, mutex->backend);
  become_owner(mutex);
  return 0;
}

IMPEL_API void* objc_thread_detach(SEL selector, id receiver, id argument) {
  auto* message = new FirstMessage{receiver, selector, argument};
  pthread_t thread;
  if (pthread_create(&thread, nullptr, run_thread, message) != 0) {
    delete message;
    return nullptr;
  }
  pthread_detach(thread);
  return reinterpret_cast<void*>(thread);
}

IMPEL_API void* objc_thread_id() { return this_thread_handle(); }

IMPEL_API void objc_thread_yield() { sched_yield(); }

IMPEL_API int objc_thread_exit() { pthread_exit(&__objc_thread_exit_status); }

// The priority is kept within what the thread's scheduling policy allows, which is usually only 0.
IMPEL_API int objc_thread_set_priority(int priority) {
  int policy = 0;
  sched_param parameters{};
  if (pthread_getschedparam(pthread_self(), &policy, &parameters) != 0) return -1;
  priority = std::clamp(priority, sched_get_priority_min(policy), sched_get_priority_max(policy));
  return as_result(pthread_setschedprio(pthread_self(), priority));
}

IMPEL_API int objc_thread_get_priority() {
  int policy = 0;
  sched_param parameters{};
  return pthread_getschedparam(pthread_self(), &policy, &parameters) == 0 ? parameters.sched_priority : -1;
}

IMPEL_API void* objc_thread_get_data() { return impel::thread_data().programs_data; }

IMPEL_API int objc_thread_set_data(void* value) {
  impel::thread_data().programs_data = value;
  return 0;
}

IMPEL_API ThreadCallback objc_set_thread_callback(ThreadCallback callback) {
  return thread_callback.exchange(callback);
}

// Impel is safe on any thread without being told of it, so these three have next to nothing to do.
IMPEL_API void objc_thread_add() { has_other_threads.store(true); }
IMPEL_API void objc_thread_remove() {}
IMPEL_API int __objc_init_thread_system() { return 0; }
