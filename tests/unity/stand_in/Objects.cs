using System;
using System.Collections.Generic;
using System.Linq;
using StandIn;

namespace UnityEngine
{
    public enum HideFlags { None = 0, HideInHierarchy = 1 }

    public enum PrimitiveType { Sphere = 0, Cube = 3 }

    public class Object
    {
        internal bool Destroyed;
        string ownName = "";

        public string name
        {
            get => (this is Component part ? part.gameObject : this).ownName;
            set => ownName = value;
        }

        public HideFlags hideFlags { get; set; }

        /// <summary>It takes effect at the end of the frame.</summary>
        public static void Destroy(Object obj) => Player.Doomed.Enqueue(obj);

        public static void DontDestroyOnLoad(Object target) => ((GameObject)target).Lasts = true;

        public static bool operator ==(Object x, Object y) => ReferenceEquals(Live(x), Live(y));

        public static bool operator !=(Object x, Object y) => !(x == y);

        public override bool Equals(object other) =>
            (other is null || other is Object) && this == (Object)other;

        public override int GetHashCode() => base.GetHashCode();

        internal virtual void DestroyNow() => Destroyed = true;

        private protected T IfAlive<T>(T value) =>
            Destroyed ? throw new InvalidOperationException($"{GetType()} was destroyed") : value;

        static Object Live(Object target) => target is null || target.Destroyed ? null : target;
    }

    public class ScriptableObject : Object
    {
        public static T CreateInstance<T>() where T : ScriptableObject =>
            Activator.CreateInstance<T>();
    }

    public sealed class Resources
    {
        internal static readonly Dictionary<string, Object> Assets =
            new Dictionary<string, Object>();

        public static T Load<T>(string path) where T : Object =>
            Assets.TryGetValue(path, out Object asset) ? asset as T : null;
    }

    public readonly struct Scene
    {
        public bool isLoaded => !Player.IsUnloading;
    }

    public sealed class GameObject : Object
    {
        internal static readonly List<GameObject> All = new List<GameObject>();

        /// <summary>Those of the project's settings, with Unity's own.</summary>
        internal static string[] Tags = { "Untagged", "MainCamera", "food", "rock", "wall" };

        internal readonly List<Component> Parts = new List<Component>();
        internal bool Lasts;

        public GameObject(string name)
        {
            this.name = name;
            All.Add(this);
            AddComponent<Transform>();
        }

        public Transform transform => IfAlive((Transform)Parts[0]);
        public string tag { get; set; } = "Untagged";
        public Scene scene => default;
        public int layer { get; set; }
        public bool activeSelf { get; private set; } = true;

        public bool activeInHierarchy =>
            activeSelf && transform.parent?.gameObject.activeInHierarchy != false;

        public static GameObject CreatePrimitive(PrimitiveType type)
        {
            var made = new GameObject(type.ToString());
            if (type == PrimitiveType.Cube) made.AddComponent<BoxCollider>();
            else made.AddComponent<SphereCollider>();
            made.AddComponent<MeshRenderer>();
            return made;
        }

        public static GameObject FindWithTag(string tag) => Tags.Contains(tag)
            ? All.Find(each => each.tag == tag && each.activeInHierarchy)
            : throw new UnityException($"Tag: {tag} is not defined.");

        public T GetComponent<T>() => Parts.OfType<T>().FirstOrDefault();

        public T AddComponent<T>() where T : Component => (T)AddComponent(typeof(T));

        public Component AddComponent(Type componentType) => Add(componentType, _ => { });

        public void SetActive(bool value)
        {
            activeSelf = value;
            foreach (Component part in Below().SelectMany(each => each.Parts).ToList())
            {
                part.Refresh();
            }
        }

        /// <summary>As from a scene file: the fields are set before Awake.</summary>
        internal Component Add(Type type, Action<Component> setFields)
        {
            var part = (Component)Activator.CreateInstance(type, nonPublic: true);
            Serializer.Check(type);
            part.Owner = this;
            Parts.Add(part);
            setFields(part);
            part.Refresh();
            return part;
        }

        internal override void DestroyNow()
        {
            SetActive(false);
            foreach (GameObject each in Below().Reverse().ToList())
            {
                each.transform.SetParent(null, false);
                foreach (Component part in each.Parts.Skip(1).ToList()) part.DestroyNow();
                each.Destroyed = each.transform.Destroyed = true;
                All.Remove(each);
            }
        }

        IEnumerable<GameObject> Below() =>
            transform.Children.SelectMany(child => child.gameObject.Below()).Prepend(this);
    }

    public class Component : Object
    {
        internal GameObject Owner;

        public GameObject gameObject => IfAlive(Owner);
        public Transform transform => gameObject.transform;

        public bool CompareTag(string tag)
        {
            bool isDefined = Array.IndexOf(GameObject.Tags, tag) >= 0;
            if (!isDefined) Debug.LogError($"Tag: {tag} is not defined.");
            return gameObject.tag == tag;
        }

        public T[] GetComponents<T>() => gameObject.Parts.OfType<T>().ToArray();

        public bool TryGetComponent<T>(out T component)
        {
            component = GetComponents<T>().FirstOrDefault();
            return component is object;
        }

        internal bool IsActive => !Destroyed && Owner.activeInHierarchy;

        /// <summary>It was added, or has become active or inactive.</summary>
        internal virtual void Refresh() { }

        internal override void DestroyNow()
        {
            Owner.Parts.Remove(this);
            Destroyed = true;
            Refresh();
        }
    }

    public class Transform : Component
    {
        internal readonly List<Transform> Children = new List<Transform>();
        Transform above;

        protected Transform() { }

        public Vector3 localPosition { get; set; }
        public Quaternion localRotation { get; set; } = Quaternion.identity;
        public Vector3 localScale { get; set; } = Vector3.one;

        public Transform parent => above;
        public int childCount => Children.Count;
        public Vector3 right => rotation * Vector3.right;
        public Vector3 up => rotation * Vector3.up;
        public Vector3 forward => rotation * Vector3.forward;
        public Vector3 lossyScale => Vector3.Scale(localScale, above?.lossyScale ?? Vector3.one);

        public Vector3 position
        {
            get => above?.TransformPoint(localPosition) ?? localPosition;
            set => localPosition = above?.ToLocal(value) ?? value;
        }

        public Quaternion rotation
        {
            get => above?.rotation * localRotation ?? localRotation;
            set => localRotation =
                Quaternion.Inverse(above?.rotation ?? Quaternion.identity) * value;
        }

        public Transform GetChild(int index) => Children[index];

        public bool IsChildOf(Transform parent) =>
            this == parent || above?.IsChildOf(parent) == true;

        public void SetParent(Transform parent, bool worldPositionStays)
        {
            if (worldPositionStays) throw new NotSupportedException();
            above?.Children.Remove(this);
            above = parent;
            above?.Children.Add(this);
        }

        public Vector3 TransformPoint(Vector3 position) =>
            this.position + TransformVector(position);

        public Vector3 TransformVector(Vector3 vector)
        {
            Vector3 inParent = localRotation * Vector3.Scale(vector, localScale);
            return above?.TransformVector(inParent) ?? inParent;
        }

        Vector3 ToLocal(Vector3 point)
        {
            Vector3 v = Quaternion.Inverse(rotation) * (point - position), scale = lossyScale;
            return new Vector3(v.x / scale.x, v.y / scale.y, v.z / scale.z);
        }
    }
}
