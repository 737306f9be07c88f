using System;
using System.Runtime.InteropServices;

namespace Tickbridge
{
    /// <summary>
    /// The functions of the core's headers. Every argument is blittable and nothing calls back,
    /// which is what IL2CPP needs.
    /// </summary>
    internal static unsafe class Native
    {
#if (UNITY_IOS || UNITY_WEBGL) && !UNITY_EDITOR
        const string Library = "__Internal"; // These players link their libraries statically.
#else
        const string Library = "tickbridge";
#endif

        [DllImport(Library)]
        internal static extern IntPtr tb_create(in NativeConfig config);
        [DllImport(Library)]
        internal static extern void tb_destroy(IntPtr bridge);
        [DllImport(Library)]
        internal static extern Mode tb_get_mode(IntPtr bridge);
        [DllImport(Library)]
        internal static extern int tb_is_launched(IntPtr bridge);
        [DllImport(Library)]
        internal static extern int tb_get_seed(IntPtr bridge, out ulong seed);
        [DllImport(Library)]
        internal static extern void tb_warn(IntPtr bridge, byte[] text);
        [DllImport(Library)]
        internal static extern void tb_error(IntPtr bridge, byte[] text);
        [DllImport(Library)]
        internal static extern void tb_report_event(IntPtr bridge, in NativeEvent happened);
        [DllImport(Library)]
        internal static extern void tb_need_display(IntPtr bridge);
        [DllImport(Library)]
        internal static extern int tb_behavior_add(
            IntPtr bridge, in NativeBehaviorSpec spec, byte* owner);
        [DllImport(Library)]
        internal static extern ulong tb_agent_add(IntPtr bridge, in NativeAgentConfig config);
        [DllImport(Library)]
        internal static extern void tb_agent_add_settings(IntPtr bridge, ulong agent, byte[] lines);
        [DllImport(Library)]
        internal static extern void tb_agent_remove(IntPtr bridge, ulong agent);
        [DllImport(Library)]
        internal static extern void tb_agent_withdraw(IntPtr bridge, ulong agent);
        [DllImport(Library)]
        internal static extern void tb_agent_set_needs_hub(IntPtr bridge, ulong agent, int needs);
        [DllImport(Library)]
        internal static extern void tb_agent_set_place(
            IntPtr bridge, ulong agent, float* position, int dimensions);
        [DllImport(Library)]
        internal static extern void tb_agent_set_team(
            IntPtr bridge, ulong agent, int team, int group);
        [DllImport(Library)]
        internal static extern int tb_agent_set_policy(
            IntPtr bridge, ulong agent, IntPtr policy, int deterministic);
        [DllImport(Library)]
        internal static extern void tb_agent_set_skill(IntPtr bridge, ulong agent, float skill);
        [DllImport(Library)]
        internal static extern void tb_agent_seed_policy(IntPtr bridge, ulong agent, ulong seed);
        [DllImport(Library)]
        internal static extern IntPtr tb_policy_load(byte* bytes, UIntPtr size, byte* error);
        [DllImport(Library)]
        internal static extern void tb_policy_release(IntPtr policy);
        [DllImport(Library)]
        internal static extern void tb_add_group_reward(IntPtr bridge, int group, double reward);
        [DllImport(Library)]
        internal static extern void tb_end_group_episode(IntPtr bridge, int group);
        [DllImport(Library)]
        internal static extern void tb_truncate_group_episode(IntPtr bridge, int group);
        [DllImport(Library)]
        internal static extern void tb_report_actions(
            IntPtr bridge, int row, float* continuous, int* discrete);
        [DllImport(Library)]
        internal static extern void tb_report_agent_stat(
            IntPtr bridge, ulong agent, byte[] name, double value);
        [DllImport(Library)]
        internal static extern void tb_agent_set_schedule(
            IntPtr bridge, ulong agent, int period, int offset, int maxSteps);
        [DllImport(Library)]
        internal static extern void tb_agent_set_paused(IntPtr bridge, ulong agent, int paused);
        [DllImport(Library)]
        internal static extern void tb_request_decision(IntPtr bridge, ulong agent);
        [DllImport(Library)]
        internal static extern void tb_add_reward(IntPtr bridge, ulong agent, double reward);
        [DllImport(Library)]
        internal static extern void tb_end_episode(IntPtr bridge, ulong agent);
        [DllImport(Library)]
        internal static extern void tb_truncate_episode(IntPtr bridge, ulong agent);
        [DllImport(Library)]
        internal static extern void tb_tick_open(IntPtr bridge, ulong frame);
        [DllImport(Library)]
        internal static extern void tb_tick_close(IntPtr bridge);
        [DllImport(Library)]
        internal static extern int tb_next_task(IntPtr bridge, out NativeTask task);
        [DllImport(Library)]
        internal static extern void tb_writer_open(
            IntPtr bridge, int row, int sensor, ref NativeWriter writer);
        [DllImport(Library)]
        internal static extern void tb_writer_close(IntPtr bridge, ref NativeWriter writer);
        [DllImport(Library)]
        internal static extern void tb_writer_init(
            ref NativeWriter writer, void* data, in NativeSensorSpec spec);
        [DllImport(Library)]
        internal static extern void tb_write(ref NativeWriter writer, float value);
        [DllImport(Library)]
        internal static extern void tb_write_floats(
            ref NativeWriter writer, float* values, int count);
        [DllImport(Library)]
        internal static extern void tb_write_bytes(
            ref NativeWriter writer, byte* values, int count);
        [DllImport(Library)]
        internal static extern void tb_write_one_hot(ref NativeWriter writer, int index, int count);
        [DllImport(Library)]
        internal static extern void tb_write_at(ref NativeWriter writer, int index, float value);
        [DllImport(Library)]
        internal static extern void tb_write_cell(
            ref NativeWriter writer, int h, int w, int c, float value);
        [DllImport(Library)]
        internal static extern byte* tb_mask(IntPtr bridge, int row);
        [DllImport(Library)]
        internal static extern int tb_is_profiling(IntPtr bridge);
        [DllImport(Library)]
        internal static extern void tb_add_sensor_time(
            IntPtr bridge, int sensor, ulong nanoseconds);
        [DllImport(Library)]
        internal static extern void tb_ray_angles(
            int count, float maxDegrees, RayOrder order, float* degrees);
        [DllImport(Library)]
        internal static extern void tb_write_rays(
            ref NativeWriter writer, RayHit* hits, int count, int groupCount);
        [DllImport(Library)]
        internal static extern void tb_write_ray_distances(
            ref NativeWriter writer, RayHit* hits, int count);
        [DllImport(Library)]
        internal static extern void tb_write_grid(
            ref NativeWriter writer, in GridSpec grid, Footprint* objects, int count);
        [DllImport(Library)]
        internal static extern void tb_write_entities(
            ref NativeWriter writer, float* values, int count);
        [DllImport(Library)]
        internal static extern int tb_write_image(ref NativeWriter writer, in NativeImage image);
        [DllImport(Library)]
        internal static extern double tb_parameter(IntPtr bridge, byte[] name, double fallback);
        [DllImport(Library)]
        internal static extern void tb_report_stat(IntPtr bridge, byte[] name, double value);
        [DllImport(Library)]
        internal static extern int tb_read(ref NativeReader reader, out NativeValue value);
        [DllImport(Library)]
        internal static extern void tb_pack_nil(IntPtr buffer);
        [DllImport(Library)]
        internal static extern void tb_pack_bool(IntPtr buffer, int value);
        [DllImport(Library)]
        internal static extern void tb_pack_int(IntPtr buffer, long value);
        [DllImport(Library)]
        internal static extern void tb_pack_uint(IntPtr buffer, ulong value);
        [DllImport(Library)]
        internal static extern void tb_pack_float(IntPtr buffer, double value);
        [DllImport(Library)]
        internal static extern void tb_pack_text(IntPtr buffer, byte[] text, int size);
        [DllImport(Library)]
        internal static extern void tb_pack_bytes(IntPtr buffer, byte[] bytes, int size);
        [DllImport(Library)]
        internal static extern void tb_pack_list(IntPtr buffer, int count);
        [DllImport(Library)]
        internal static extern void tb_pack_map(IntPtr buffer, int count);
        [DllImport(Library)]
        internal static extern void tb_pack_handle(IntPtr buffer, ulong handle);
        [DllImport(Library)]
        internal static extern byte* tb_tensor_open(in NativeValue value, out NativeTensor tensor);
        [DllImport(Library)]
        internal static extern byte* tb_tensor_copy(
            in NativeTensor tensor, int element, IntPtr elements);
        [DllImport(Library)]
        internal static extern byte* tb_pack_tensor(
            IntPtr buffer, int element, int[] shape, int rank, IntPtr elements, int count);
        [DllImport(Library)]
        internal static extern ulong tb_object_add(IntPtr bridge, ulong tag);
        [DllImport(Library)]
        internal static extern void tb_object_remove(IntPtr bridge, ulong handle);
        [DllImport(Library)]
        internal static extern int tb_command_add(
            IntPtr bridge, ulong handle, in NativeCommandSpec spec);
        [DllImport(Library)]
        internal static extern void tb_command_remove(IntPtr bridge, ulong handle, byte[] name);
        [DllImport(Library)]
        internal static extern int tb_command_arguments(IntPtr bridge, out NativeReader arguments);
        [DllImport(Library)]
        internal static extern IntPtr tb_command_result(IntPtr bridge);
        [DllImport(Library)]
        internal static extern void tb_command_fail(IntPtr bridge, Failure failure, byte[] text);
    }
}
