using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Reflection;
using UnityEngine;

namespace Tickbridge
{
    /// <summary>
    /// The settings that a policy remembers, as text. Stored policies hold these names and this way
    /// of writing values.
    /// </summary>
    internal static class SettingValues
    {
        static readonly Dictionary<Type, FieldInfo[]> FieldsByType =
            new Dictionary<Type, FieldInfo[]>();

        /// <summary>Its public numbers and texts, and its pose unless it is the agent's.</summary>
        public static Dictionary<string, object> Read(TickSensor sensor)
        {
            Type type = sensor.GetType();
            if (!FieldsByType.TryGetValue(type, out FieldInfo[] fields))
            {
                FieldsByType[type] = fields = type
                    .GetFields(BindingFlags.Public | BindingFlags.Instance)
                    .Where(IsSetting)
                    .ToArray();
            }
            var values = fields.ToDictionary(field => field.Name, field => field.GetValue(sensor));
            if (sensor.Agent != null && sensor.transform != sensor.Agent.transform)
            {
                values["localPosition"] = sensor.transform.localPosition;
                values["localScale"] = sensor.transform.localScale;
                values["forward"] = sensor.transform.localRotation * new Vector3(0, 0, 1);
                values["up"] = sensor.transform.localRotation * new Vector3(0, 1, 0);
            }
            return values;
        }

        /// <summary>Leaves out what is no setting, such as an object or a color.</summary>
        public static Dictionary<string, string> Write(Dictionary<string, object> values) => values
            .Select(pair => (name: pair.Key, text: Write(pair.Value)))
            .Where(setting => setting.text != null)
            .ToDictionary(setting => setting.name, setting => setting.text);

        static bool IsSetting(FieldInfo field) =>
            field.DeclaringType != typeof(TickSensor)
            && !field.IsNotSerialized
            && field.Name.IndexOf("debug", StringComparison.OrdinalIgnoreCase) < 0;

        static string Write(object value) => value switch
        {
            float number => Write(number),
            double number => Write(number),
            bool truth => truth ? "true" : "false",
            int or long or Enum => Convert.ToString(value, CultureInfo.InvariantCulture),
            string text => $"'{text}'",
            LayerMask mask => Write((object)(int)mask),
            Vector2 pair => $"({Write(pair.x)}, {Write(pair.y)})",
            Vector3 point => $"({Write(point.x)}, {Write(point.y)}, {Write(point.z)})",
            string[] or float[] or int[] =>
                $"[{string.Join(", ", ((Array)value).Cast<object>().Select(Write))}]",
            _ => null,
        };

        // Adding 0 turns -0 into 0.
        static string Write(double number) =>
            (Math.Round(number, 4) + 0.0).ToString("0.####", CultureInfo.InvariantCulture);
    }
}
